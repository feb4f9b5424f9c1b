#include "slurm/saved_json.h"

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "slurm/accounting_record.h"
#include "slurm/json.h"

namespace fleetlens::slurm {
namespace {

constexpr std::string_view kSpace = " \t\n";

// A prompt may start with a bracket too, but does not go on with a brace or a quote.
bool StartsJson(std::string_view text) {
  if (TakeWhile(text, "[{").empty()) return false;
  TakeWhile(text, " \t\n{");
  return text.starts_with('"');
}

void SkipToJson(std::string_view& text) {
  for (TakeWhile(text, kSpace); !text.empty() && !StartsJson(text); TakeWhile(text, kSpace)) TakeLine(text);
}

// Removes the string that `text` starts with, and returns it without its quotes.
std::string_view TakeString(std::string_view& text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '"' && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
  const std::string_view content = text.substr(1, end - 1);
  text.remove_prefix(std::min(end + 1, text.size()));
  return content;
}

// Removes one document from `text`, and hands over the text of each job in it; the last may be cut. Parsing
// them one by one keeps a damaged job from costing the others, and gigabytes from being held twice.
// Returns false if the document is cut anywhere but in a job.
bool TakeJobs(std::string_view& text, const std::function<void(std::string_view)>& receive) {
  const std::string_view document = text;
  const bool bare_list = text.starts_with('[');
  bool in_jobs = bare_list;
  int depth = 0;
  std::string_view job;  // From the start of the one that is open, if one is.
  int job_depth = 0;
  bool is_list = false;  // A job has been found in the document, so it is not one itself.
  const auto hand_over = [&] {
    receive(job.substr(0, job.size() - text.size()));
    job = {};
    is_list = true;
  };
  do {
    const char c = text.front();
    if (c == '"') {
      const std::string_view word = TakeString(text);
      if (bare_list || depth != 1) continue;
      in_jobs = word == "jobs";
      if (word == "job_id" && !is_list) std::tie(job, job_depth) = std::pair(document, 0);
      continue;
    }
    if (c == '{' && in_jobs && depth == (bare_list ? 1 : 2))
      std::tie(job, job_depth) = std::pair(text, depth);
    text.remove_prefix(1);
    if (c == '{' || c == '[') ++depth;
    if ((c == '}' || c == ']') && --depth == job_depth && !job.empty()) hand_over();
  } while (depth > 0 && !text.empty());
  if (job.empty()) return depth == 0;
  hand_over();
  return true;
}

// slurmdbd keeps the tasks of an array that have not started as a hexadecimal mask.
std::string TaskRanges(std::string_view tasks) {
  if (!ConsumePrefix(tasks, "0x")) return std::string(tasks);
  const auto has = [&](size_t task) {
    uint8_t digit = 0;
    if (task / 4 < tasks.size())
      std::from_chars(&tasks.back() - task / 4, &tasks.back() - task / 4 + 1, digit, 16);
    return (digit >> task % 4 & 1) != 0;
  };
  std::vector<std::string> ranges;
  for (size_t task = 0; task < tasks.size() * 4; ++task) {
    if (!has(task)) continue;
    const size_t first = task;
    while (has(task + 1)) ++task;
    ranges.push_back(task == first ? std::to_string(first) : fmt::format("{}-{}", first, task));
  }
  return Join(ranges, ",");
}

std::string DisplayId(const JsonRecord& job) {
  if (const int64_t leader = job["het"]["job_id"].Number().value_or(0); leader != 0) {
    return fmt::format("{}+{}", leader, job["het"]["job_offset"].Number().value_or(0));
  }
  const int64_t array = job["array"]["job_id"].Number().value_or(0);
  if (array == 0) return "";
  if (const auto task = job["array"]["task_id"].Number()) return fmt::format("{}_{}", array, *task);
  const std::string tasks = TaskRanges(job["array"]["task"].Text());
  return tasks.empty() ? "" : fmt::format("{}_[{}]", array, tasks);
}

// As sacct prints it in text.
std::string TresText(Json list) {
  std::string text;
  for (const Json& item : list.Children()) {
    const std::string_view name = item["name"].Text();
    if (const auto count = item["count"].Number(); count >= 0) {
      text += fmt::format("{}{}{}={},", item["type"].Text(), name.empty() ? "" : "/", name, *count);
    }
  }
  return text;
}

Exit ExitOf(Json exit) {
  const auto signal = exit["signal"]["id"].Number<int>();  // Before 23.11 it is "signal_id".
  return {.code = exit["return_code"].Number<int>(),
          .signal = signal ? signal : exit["signal"]["signal_id"].Number<int>()};
}

Status AddJob(const JsonRecord& job, FinishedJobs& jobs) {
  const auto id = job["job_id"].Number();
  if (!id) return Invalid("it has no job_id");
  ASSIGN_OR_RETURN(const JobState state, ParseAccountingState(job["state"]["current"].Words()));
  const Json time = job["time"];
  const int minutes = time["limit"].Number<int>().value_or(0);
  const std::string allocated = TresText(job["tres"]["allocated"]);
  const std::string requested = TresText(job["tres"]["requested"]);
  const std::string_view nodes = job["nodes"].Text();
  return jobs.Add({
      .job_id = std::to_string(*id),
      .display_id = DisplayId(job),
      .cluster = job["cluster"].Text(),
      .sluid = job["sluid"].Text(),
      .name = job["name"].Text(),
      .user = job["user"].Text().empty() ? job["association"]["user"].Text() : job["user"].Text(),
      .account = job["account"].Text(),
      .partition = job["partition"].Text(),
      .qos = job["qos"].Text(),
      .state = state,
      .exit = ExitOf(job["exit_code"]),
      .submit = time["submission"].Timestamp(),
      .start = time["start"].Timestamp(),
      .end = time["end"].Timestamp(),
      .time_limit = minutes > 0 ? std::optional<Duration>(minutes * 1min) : std::nullopt,
      .nodes = nodes == "None assigned" ? "" : nodes,
      .tres_allocated = allocated,
      .tres_requested = requested,
  });
}

Status ParseJob(std::string_view text, simdjson::dom::parser& parser, FinishedJobs& jobs) {
  // Slurm passes on whatever bytes a user put into a name.
  const std::string valid = simdjson::validate_utf8(text) ? std::string(text) : ToValidUtf8(text);
  simdjson::dom::object object;
  if (parser.parse(valid).get(object) != simdjson::SUCCESS)
    return Invalid("this job is cut short, or is not JSON");
  return AddJob(JsonRecord(object), jobs);
}

}  // namespace

bool IsSavedJson(std::string_view start) {
  SkipToJson(start);
  if (start.contains("\"allocation_nodes\"")) return true;
  std::string_view after_key = Cut(start, "\"jobs\"").second;
  // The file that Slurm gives its ResumeProgram has jobs too.
  return TakeWhile(after_key, " \t\n:").contains(':') && after_key.starts_with('[') &&
         !start.contains("\"nodes_alloc\"");
}

Result<SavedAccounting> ReadSavedJson(std::string_view text) {
  SavedAccounting saved;
  FinishedJobs jobs;
  simdjson::dom::parser parser;
  const char* counted = text.data();
  int64_t line = 1;
  const auto unread = [&](const char* at, std::string why) {
    line += std::count(std::exchange(counted, at), at, '\n');
    saved.unread.push_back({line, std::move(why)});
  };
  bool from_queue = false;
  for (SkipToJson(text); !text.empty(); SkipToJson(text)) {
    const bool whole = TakeJobs(text, [&](std::string_view job) {
      const Status added = ParseJob(job, parser, jobs);
      if (added) return;
      unread(job.data(), added.error().message);
      from_queue |= job.contains("\"job_state\"");
    });
    if (!whole) unread(text.data(), "the file is cut short");
  }
  if (from_queue) return Invalid("it is the output of squeue, not of sacct; run: {}", kSacctToSave);
  saved.unfinished = jobs.unfinished();
  saved.jobs = std::move(jobs).Take();
  return saved;
}

}  // namespace fleetlens::slurm
