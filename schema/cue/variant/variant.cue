// Package variant describes files that state only a part of a contract: variants and deployment files.
// lockstep checks such a file once it is merged. For editors, `lockstep init` writes this package with all of its fields.
package variant

// What a variant changes in the contract that it extends.
#Contract: {...}

// What a deployment file states of one robot.
#Deployment: {...}
