#include <map>

#include "collect/host/attributes.h"
#include "collect/host/host.h"

namespace fleetlens {
namespace {

constexpr Metric kProcesses = Gauge("node_processes_pids", "Processes on the node.");
constexpr Metric kThreads = Gauge("node_processes_threads", "Threads on the node.");
constexpr Metric kStates = Gauge("node_processes_state", "Processes in each state.");
constexpr Metric kThreadStates = Gauge("node_processes_threads_state", "Threads in each state.");
constexpr Metric kMostProcesses = Gauge("node_processes_max_processes", "The limit on process ids.");
constexpr Metric kMostThreads = Gauge("node_processes_max_threads", "The limit on threads.");

struct Task {
  char state;
  uint32_t threads;
};

// The command, in parentheses, can hold anything. The thread count is the 17th field after the state.
std::optional<Task> ParseTask(std::string_view stat) {
  const size_t command_end = stat.rfind(')');
  if (command_end == std::string_view::npos) return std::nullopt;
  stat.remove_prefix(command_end + 1);
  const std::string_view state = TakeWord(stat);
  for (int skipped = 0; skipped < 16; ++skipped) TakeWord(stat);
  const auto threads = ParseNumber<uint32_t>(TakeWord(stat));
  if (state.size() != 1 || !threads || stat.empty()) return std::nullopt;
  return Task{state.front(), *threads};
}

class ProcessesCollector final : public Collector {
 public:
  ProcessesCollector(const Roots& roots, ReadBuffer& buffer)
      : procfs_(roots.procfs),
        buffer_(buffer),
        most_processes_(roots, "sys/kernel/pid_max", buffer),
        most_threads_(roots, "sys/kernel/threads-max", buffer) {}

  Status Collect(Time now, MetricSet& out) override {
    return Combine({AddCounts(out), most_processes_.AddNumber(now, kMostProcesses, out),
                    most_threads_.AddNumber(now, kMostThreads, out)});
  }

 private:
  Status AddCounts(MetricSet& out) {
    ASSIGN_OR_RETURN(const auto pids, ListNumbered(procfs_, ""));
    Status status;
    double processes = 0;
    double threads = 0;
    std::map<char, int> states;
    std::map<char, int> thread_states;
    for (const std::string& pid : pids) {
      const std::string folder = JoinPath(procfs_, pid);
      const auto process = ReadTask(folder, status);
      if (!process) continue;
      ++processes;
      threads += process->threads;
      ++states[process->state];
      ++thread_states[process->state];
      if (process->threads == 1) continue;
      for (const std::string& id : ListNumbered(folder + "/task", "").value_or(std::vector<std::string>())) {
        if (id == pid) continue;
        if (const auto thread = ReadTask(fmt::format("{}/task/{}", folder, id), status))
          ++thread_states[thread->state];
      }
    }
    if (processes == 0) return status;
    out.Add(kProcesses, processes);
    out.Add(kThreads, threads);
    for (const auto& [state, count] : states) out.Add(kStates, {{"state", {&state, 1}}}, count);
    for (const auto& [state, count] : thread_states)
      out.Add(kThreadStates, {{"thread_state", {&state, 1}}}, count);
    return status;
  }

  // A task that has ended meanwhile, or is hidden from us, is no fault.
  std::optional<Task> ReadTask(const std::string& folder, Status& status) {
    const auto text = Attribute(folder + "/stat", false).Read(buffer_);
    if (!text) return std::nullopt;
    const auto task = ParseTask(*text);
    if (!task) status = Invalid("{}/stat is garbled or cut short", folder);
    return task;
  }

  std::string procfs_;
  ReadBuffer& buffer_;
  ProcFile most_processes_;
  ProcFile most_threads_;
};

}  // namespace

std::unique_ptr<Collector> MakeProcessesCollector(const Roots& roots, ReadBuffer& buffer) {
  return std::make_unique<ProcessesCollector>(roots, buffer);
}

}  // namespace fleetlens
