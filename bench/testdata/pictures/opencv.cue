extends: "base.cue"
contract: images: image: steps: [{resize: {width: 224, height: 224, filter: "area", library: "opencv", fit: "crop", anchor: "center"}}]
