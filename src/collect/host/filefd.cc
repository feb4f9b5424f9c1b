#include <array>

#include "collect/host/host.h"
#include "collect/host/proc_file.h"

namespace fleetlens {
namespace {

constexpr Metric kAllocated = Gauge("node_filefd_allocated", "Files that are open on the node.");
constexpr Metric kMaximum = Gauge("node_filefd_maximum", "The most files that can be open on the node.");

class FilefdCollector final : public Collector {
 public:
  FilefdCollector(const Roots& roots, ReadBuffer& buffer) : file_(roots, "sys/fs/file-nr", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    return file_.ParseLine(now, [&](std::string_view line) {
      std::array<uint64_t, 3> columns{};
      if (ParseColumns(line, columns).size() < columns.size()) return false;
      out.Add(kAllocated, static_cast<double>(columns[0]));
      out.Add(kMaximum, static_cast<double>(columns[2]));
      return true;
    });
  }

 private:
  ProcFile file_;
};

}  // namespace

std::unique_ptr<Collector> MakeFilefdCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<FilefdCollector>(roots, buffer);
}

}  // namespace fleetlens
