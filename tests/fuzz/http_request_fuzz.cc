// What a client sends: RequestParser, and then the routes of a server that does not listen. Those read the
// path, the query and each route's parameters, cookies, credentials, a proxy's headers and JSON bodies.
#include "base/json.h"
#include "base/text.h"
#include "fuzz/fuzz.h"
#include "net/http_wire.h"
#include "net/munge.h"
#include "server/server.h"
#include "store/ledger/node_table.h"
#include "store/ledger/run_table.h"

namespace fleetlens {
namespace {

constexpr int64_t kLargestFuzzedBody = 4 * kKiB;

class FixedCluster final : public Scheduler {
 public:
  explicit FixedCluster(Ledger& ledger) {
    const Status saved = ledger.Write([](Database& database) -> Status {
      for (const char* id : {"7", "8"}) {
        const Job job{.job_id = id,
                      .display_id = id,
                      .group_id = id,
                      .user = "ada",
                      .phase = JobPhase::kActive,
                      .state = "RUNNING",
                      .submit = kFuzzNow - 2h,
                      .start = kFuzzNow - 1h,
                      .shares = {{.node = "n1"}}};
        RETURN_IF_ERROR(SaveRun(database, {.job = job}));
      }
      return SaveSchedulerNodes(database, std::vector<SchedulerNode>{{.name = "n1", .state = "MIXED"}});
    });
    Require(saved.has_value(), "the ledger can be written");
  }

  void Poll(Time /*now*/, const std::stop_token& /*stop*/) override {}
  SchedulerStatus status() const override { return {.found = true, .current = true}; }
};

std::unique_ptr<Server> OpenServer() {
  ServerOptions options{.data_folder = ScratchFolder()};
  options.cloud.follow_logs = options.cloud.cloudwatch = options.cloud.look_around = false;
  options.make_scheduler = [](Ledger& ledger) { return std::make_unique<FixedCluster>(ledger); };
  options.access = {.anonymous = true,
                    .proxy = {.addresses = {IpNetwork::Parse("127.0.0.0/8").value()},
                              .secret_file = WriteScratch("proxy.secret", "the-proxys-secret"),
                              .domain = "example.org"},
                    .base_path = "/lens"};
  WriteScratch("admin.token", "admin");
  WriteScratch("agent.token", "agent");
  return Server::Open(std::move(options), kFuzzNow).value();
}

std::optional<HttpRequest> ReadRequest(const std::vector<std::string_view>& pieces) {
  RequestParser parser(kLargestFuzzedBody);
  std::string waiting;
  for (const std::string_view piece : pieces) {
    std::string_view rest = waiting.append(piece);
    const auto stage = parser.Feed(rest);
    Require(stage || stage.error().status == 400 || stage.error().status == 413, "the client is blamed");
    if (!stage) break;
    Require(parser.announced_bytes() <= kLargestFuzzedBody, "the body keeps to its limit");
    if (stage == RequestParser::Stage::kDone) return parser.request();
    waiting = std::string(rest);
  }
  return std::nullopt;
}

void CheckResponse(const HttpResponse& response) {
  Require(response.status != 500, "no request makes the server fail");
  for (const auto& [name, value] : response.headers)
    Require(value.find_first_of("\r\n") == std::string::npos, "a header is one line");
  const bool plain_json = FindValue(response.headers, "content-type") == "application/json" &&
                          FindValue(response.headers, "content-encoding").empty();
  Require(!plain_json || Document::Parse(fmt::format(R"({{"answer": {}}})", response.body)).has_value(),
          "an answer is the JSON that it claims to be");
}

// Takes back a login or a silence. Only the counts of failed logins outlast an input.
void Undo(Server& server, const HttpRequest& request, const HttpResponse& response) {
  HttpRequest undoing{.method = "POST",
                      .headers = {{"host", std::string(FindValue(request.headers, "host"))}}};
  if (request.target.contains("/login")) {
    undoing.headers.emplace_back("cookie", Cut(FindValue(response.headers, "set-cookie"), ";").first);
    CheckResponse(server.Answer({.target = "/api/v1/session", .headers = undoing.headers}, kFuzzNow));
    undoing.target = "/api/v1/logout";
  } else {
    undoing.headers.emplace_back("authorization", "Bearer admin");
    undoing.target = "/api/v1/alerts/unsilence";
    undoing.body = request.body;
  }
  CheckResponse(server.Answer(undoing, kFuzzNow));
}

}  // namespace

void Fuzz(std::string_view input) {
  static const std::unique_ptr<Server> kServer = OpenServer();
  std::optional<HttpRequest> request = ReadRequest({input});
  const std::optional<HttpRequest> in_pieces = ReadRequest(Pieces(input));
  if (!request) return;
  Require(in_pieces && in_pieces->target == request->target && in_pieces->headers == request->headers &&
              in_pieces->body == request->body,
          "a request is the same in pieces");
  Require(std::ssize(request->headers) <= RequestParser::kMostHeaders &&
              std::ssize(request->body) <= kLargestFuzzedBody,
          "a request keeps to the limits");
  DigestOfRequest(request->method, request->target, request->body);

  // These two bodies have targets of their own, and would stay in the server.
  if (request->target.contains("/write") || request->target.contains("/import"))
    request->body.assign(1, '\0');
  request->peer = "127.0.0.1";
  const HttpResponse response = kServer->Answer(*request, kFuzzNow);
  CheckResponse(response);
  FormatResponseHead(response, /*keep_alive=*/true);
  if (request->method == "POST" && response.status == 200) Undo(*kServer, *request, response);
}

}  // namespace fleetlens
