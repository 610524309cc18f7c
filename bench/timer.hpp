// What the benchmarks of the containers share. Each prints one JSON object.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

inline double get_nanoseconds() {
    auto elapsed = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::nano>(elapsed).count();
}

inline void require(bool condition, const char *description) {
    if (!condition) {
        std::fprintf(stderr, "failed: %s\n", description);
        std::exit(EXIT_FAILURE);
    }
}

// Keeps the minimum of each measurement.
class Measurements {
  public:
    void record_minimum(const std::string &name, double value) {
        double &minimum = measurements.try_emplace(name, value).first->second;
        minimum = std::min(minimum, value);
    }

    void set(const std::string &name, double value) {
        measurements[name] = value;
    }

    template <class Work> void time(const std::string &name, size_t operations, Work work) {
        double start = get_nanoseconds();
        work();
        record_minimum(name, (get_nanoseconds() - start) / static_cast<double>(operations));
    }

    void print() const {
        const char *separator = "{";
        for (const auto &[name, value] : measurements) {
            std::printf("%s\"%s\": %g", separator, name.c_str(), value);
            separator = ", ";
        }
        std::puts("}");
    }

  private:
    std::map<std::string, double> measurements;
};
