// Package contract works on a resolved contract: it validates, fingerprints and encodes one. It does not link CUE.
//
// A resolved contract is the protobuf message of schema/contract.proto, with every pattern expanded, every default
// filled in and every derived value computed. Each of its fields has a role, which says whether it belongs to the
// policy, to one robot's deployment or to training, or only describes. A fingerprint is a hash of the fields of
// one role. A stamped model carries the contract as JSON, with its fingerprints.
package contract
