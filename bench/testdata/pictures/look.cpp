// Prints the quickest of many calls of generated C++'s look.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "policy.hpp"

int main() {
  static auto controller = policy::Controller::for_robot_without_guards();
  static policy::Pictures pictures;
  static policy::Images images;
  for (std::size_t i = 0; i < pictures.top.size(); ++i) pictures.top[i] = static_cast<std::uint8_t>(i * i);
  std::chrono::duration<double, std::milli> quickest = std::chrono::hours(1);
  for (int i = 0; i < 100; ++i) {
    const auto start = std::chrono::steady_clock::now();
    if (!controller.look(pictures, images).ok()) return 1;
    quickest = std::min<decltype(quickest)>(quickest, std::chrono::steady_clock::now() - start);
  }
  std::printf("C++: %.2f ms\n", quickest.count());
  return images.image[0] > 1;
}
