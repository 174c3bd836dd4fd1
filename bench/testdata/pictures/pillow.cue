extends: "base.cue"
contract: images: image: {size: {width: 224, height: 224}, resize: "pad"}
