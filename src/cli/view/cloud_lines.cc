#include "cli/view/cloud_lines.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/bytes.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "base/utf8.h"

namespace fleetlens {
namespace {

constexpr size_t kLineWidth = 70;  // After the label.

// The sum over the instances that have the figure.
std::string Total(std::span<const Field> all, std::string_view figure) {
  std::optional<double> sum;
  for (const Field metrics : all) {
    if (const auto value = metrics[figure].Number()) sum = sum.value_or(0) + *value;
  }
  return sum ? FormatBytes(*sum) : std::string(kDash);
}

std::string MetricsLines(std::vector<Field> all, Style style) {
  if (all.empty()) return "";
  const std::string source = ShowText(all.front()["source"]);
  const size_t asked = all.size();
  std::erase_if(all, [](Field metrics) {
    return !metrics["cpu_utilization"] && !metrics["network_received_bytes"] && !metrics["ebs_read_bytes"];
  });
  if (all.empty()) return LabelledLine("Instance", source + " has no figures for that time", style);

  double mean = 0;
  double peak = 0;
  int count = 0;
  for (const Field metrics : all) {
    mean += metrics["cpu_utilization"].Number().value_or(0);
    peak = std::max(peak, metrics["cpu_utilization_peak"].Number().value_or(0));
    count += metrics["cpu_utilization"] ? 1 : 0;
  }
  const std::string cpu = count == 0
                              ? std::string(kDash)
                              : fmt::format("{:.0f}% mean, {:.0f}% peak", mean * 100 / count, peak * 100);
  std::string disk =
      fmt::format("EBS read {}, wrote {}", Total(all, "ebs_read_bytes"), Total(all, "ebs_written_bytes"));
  if (Total(all, "local_written_bytes") != kDash) {
    disk += fmt::format("; local read {}, wrote {}", Total(all, "local_read_bytes"),
                        Total(all, "local_written_bytes"));
  }
  const std::string whose =
      asked == 1 ? "the whole instance's" : fmt::format("{} of {} whole instances'", all.size(), asked);
  return LabelledLine("Instance",
                      fmt::format("CPU {}; received {}, sent {}", cpu, Total(all, "network_received_bytes"),
                                  Total(all, "network_sent_bytes")),
                      style) +
         LabelledLine("", disk, style) +
         LabelledLine("",
                      style.Paint(fmt::format("From {}, in {} steps: {}.", source,
                                              ShowSeconds(all.front()["period_seconds"]), whose),
                                  Tone::kDim),
                      style);
}

std::string Cost(Field run, bool in_full) {
  const Field cost = run["cost"];
  const Field currency = cost["currency"];
  if (!cost["priced_amount"]) {
    // Where nothing has a price, a plain report says nothing of money.
    if (!cost["missing"] || (!in_full && !run["right_size.instance_type"])) return "";
    const std::string why = ShowText(cost["missing"]);
    return fmt::format("unknown: {}", in_full ? why : Cut(why, "; ").first);
  }
  std::string text = (cost["amount"] ? "" : "≥ ") + ShowMoney(cost["priced_amount"], currency) +
                     (run["end"] ? "" : " so far");
  if (cost["spot_at_on_demand_price"].IsTrue()) text += " (spot, at the on-demand price)";
  if (!cost["amount"])
    return text + (in_full ? "; " + ShowText(cost["missing"]) : "; some nodes have no price");
  return text;
}

std::string BetterType(Field run) {
  const Field size = run["right_size"];
  if (!size["instance_type"]) return "";
  const std::string type = ShowText(size["instance_type"]);
  const Field currency = run["cost.currency"];
  if (size["saving"].Number() > 0)
    return fmt::format("{} would fit, and save {}", type, ShowMoney(size["saving"], currency));
  if (size["doubt"]) return "a cheaper type may fit: " + ShowText(size["doubt"]);
  if (size["saving"]) return "no cheaper type would fit";
  return fmt::format("{} would fit, and would cost {}", type, ShowMoney(size["cost"], currency));
}

std::string Joined(Field texts, std::string_view separator) {
  std::vector<std::string> parts;
  for (const Field text : texts.Items()) parts.push_back(ShowText(text));
  return Join(parts, separator);
}

// What has to be known before using the flags, in one line.
std::string Caution(Field run) {
  const Field size = run["right_size"];
  if (!size["pod_requests"].Items().empty()) return "Divide these requests among a node's pods.";
  if (size["sbatch_flags"].Items().empty()) return "";
  std::vector<std::string> sentences;
  if (size["cpus"].Number() > 1) sentences.emplace_back("Divide the CPUs among a node's tasks.");
  if (run["state"].Text() != "COMPLETED" && size["ask_for_more"].Items().empty())
    sentences.emplace_back("It may need more to complete.");
  return Join(sentences, " ");
}

}  // namespace

std::string ShowMoney(Field amount, Field currency) {
  const auto value = amount.Number();
  if (!value) return std::string(kDash);
  const std::string figure =
      *value > 0 && *value < 0.1 ? fmt::format("{:.4f}", *value) : fmt::format("{:.2f}", *value);
  if (currency.Text() == "USD") return "$" + figure;
  return currency ? figure + " " + ShowText(currency) : figure;
}

std::string ShowPlace(Field evidence) {
  const std::string source = evidence["source"].Text();
  if (evidence["line"]) return ShowText(evidence["place"]) + ":" + ShowText(evidence["line"]);
  return source == "log_file" || !evidence["place"]
             ? ShowText(evidence[evidence["place"] ? "place" : "source"])
             : ShowText(evidence["source"]) + " " + ShowText(evidence["place"]);
}

std::string CloudWatchLines(Field metrics, Style style) {
  return metrics ? MetricsLines({metrics}, style) : "";
}

std::string CloudWatchLinesOfRun(Field run, Style style) {
  if (run["cloudwatch_error"])
    return LabelledLine("Instance", "no figures from CloudWatch: " + ShowText(run["cloudwatch_error"]),
                        style);
  std::vector<Field> all;
  for (const Field instance : run["instances"].Items()) {
    if (instance["cloudwatch"]) all.push_back(instance["cloudwatch"]);
  }
  return MetricsLines(std::move(all), style);
}

std::string LaunchFailureLines(Field failures, size_t most, Style style) {
  // A launch that fails for many nodes is one failure.
  std::vector<Field> launches;
  std::vector<std::vector<std::string>> nodes;
  for (const Field failure : failures.Items()) {
    if (launches.empty() || launches.back()["message"].Text() != failure["message"].Text() ||
        failure["time"].Moment() > launches.back()["time"].Moment().value_or(Time()) + 1min) {
      launches.push_back(failure);
      nodes.emplace_back();
    }
    if (failure["node"]) nodes.back().push_back(ShowText(failure["node"]));
  }
  std::string lines;
  for (size_t i = launches.size() - std::min(most, launches.size()); i < launches.size(); ++i) {
    const std::string where = nodes[i].empty() ? "" : " for " + CompressHostlist(nodes[i]);
    lines += LabelledLine("Launch",
                          fmt::format("{} at {}{}: {}", style.Paint("failed", Tone::kBad),
                                      ShowTime(launches[i]["time"]), where, ShowText(launches[i]["message"])),
                          style);
  }
  if (launches.size() > most)
    lines += LabelledLine(
        "",
        fmt::format("{} launches have failed since {}.", launches.size(), ShowTime(launches.front()["time"])),
        style);
  return lines;
}

std::string CostLines(Field run, bool in_full, size_t room, Style style) {
  std::vector<std::string> costs = {Cost(run, in_full), BetterType(run)};
  std::vector<std::string> asks = {Joined(run["right_size.ask_for_more"], ", and "),
                                   Joined(run["right_size.sbatch_flags"], " "),
                                   Joined(run["right_size.pod_requests"], ",")};
  std::erase(costs, "");
  std::erase(asks, "");
  if (costs.size() == 2 &&
      (DisplayWidth(Join(costs, "; ")) <= kLineWidth || costs.size() + asks.size() > room))
    costs = {Join(costs, "; ")};

  std::string lines;
  const auto add = [&](std::string_view label, const std::vector<std::string>& texts) {
    for (const std::string& text : texts)
      lines += LabelledLine(std::exchange(label, ""), in_full ? text : Ellipsize(text, kLineWidth), style);
  };
  add("Cost", costs);
  add("Ask for", asks);
  const auto add_dim = [&](const std::string& text) {
    lines += LabelledLine("", style.Paint(text, Tone::kDim), style);
  };
  if (in_full) {
    for (const Field note : run["right_size.notes"].Items()) add_dim(ShowText(note));
  } else if (const std::string caution = Caution(run);
             !caution.empty() && costs.size() + asks.size() < room) {
    add_dim(caution);
  }
  return lines;
}

}  // namespace fleetlens
