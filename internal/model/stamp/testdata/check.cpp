#include <fstream>
#include <iostream>
#include <iterator>

#include "policy.hpp"

int main(int, char** argv) {
  std::ifstream file(argv[1], std::ios::binary);
  const std::string model(std::istreambuf_iterator<char>(file), {});
  // The sanitizers watch the parser on files that end anywhere in their first fields, or in their last.
  for (std::size_t cut = 1; cut < 64; ++cut) {
    if (policy::check_model(model.substr(0, cut)).ok() || (cut < 4 && policy::check_model(model.substr(0, model.size() - cut)).ok())) return 1;
  }
  const policy::Status status = policy::check_model(model);
  std::cout << (status.ok() ? "accepted " + std::string(policy::kFingerprint) : status.message);
}
