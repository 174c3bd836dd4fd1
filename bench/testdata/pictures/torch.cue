extends: "base.cue"
contract: images: image: steps: [{resize: {width: 224, height: 224, filter: "bilinear", library: "torch"}}]
