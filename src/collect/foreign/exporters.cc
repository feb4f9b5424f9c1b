#include "base/background.h"
#include "collect/foreign/foreign.h"
#include "collect/foreign/merger.h"
#include "net/http_client.h"

namespace fleetlens {
namespace {

constexpr Metric kUp =
    Gauge("fleetlens_exporter_up", "1 if a local exporter's metrics were passed on, else 0.");

constexpr Duration kTimeout = 30s;

Result<std::string> Fetch(HttpClient& client, const std::string& url) {
  ASSIGN_OR_RETURN(
      HttpResponse response,
      client.Send({.target = url, .headers = {{"accept", "text/plain;version=0.0.4"}}}, kTimeout));
  if (response.status != 200)
    return Fail(ErrorCode::kFailed, "it answered {}; is that its full URL?", response.status);
  return std::move(response.body);
}

class ExportersCollector final : public Collector {
 public:
  ExportersCollector(const std::vector<std::string>& urls, Duration patience) {
    for (const std::string& url : urls) {
      const auto fetch = [url, client = std::make_shared<HttpClient>()] { return Fetch(*client, url); };
      exporters_.push_back(
          {std::string(WithoutQuery(ParseUrl(url).value_or(Url()).display)), {fetch, patience}});
    }
  }

  Status Collect(Time /*now*/, MetricSet& out) override {
    for (Exporter& exporter : exporters_) exporter.text.Start();
    Status outcome;
    Merger merger(out);
    for (Exporter& exporter : exporters_) {
      const auto text =
          exporter.text.Finish().value_or(Fail(ErrorCode::kUnavailable, "it has not answered yet"));
      const Status merged = text ? merger.Merge(*text) : std::unexpected(text.error());
      if (!merged) outcome = Wrap(exporter.name, merged.error());
      out.Add(kUp, {{"url", exporter.name}}, merged ? 1 : 0);
    }
    return outcome;
  }

 private:
  struct Exporter {
    std::string name;
    BackgroundReading<Result<std::string>> text;
  };

  std::vector<Exporter> exporters_;
};

}  // namespace

std::unique_ptr<Collector> MakeExportersCollector(const std::vector<std::string>& urls, Duration patience) {
  return std::make_unique<ExportersCollector>(urls, patience);
}

}  // namespace fleetlens
