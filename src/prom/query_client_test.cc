#include "prom/query_client.h"

#include <atomic>
#include <thread>

#include "net/http_server.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kNoResults = R"({"status":"success","data":{"resultType":"matrix","result":[]}})";

Error FaultOfReply(int status, std::string body) {
  return ReadQueryReply({.status = status, .body = std::move(body)}, [](const WrittenSeries&) {}).error();
}

TEST(Promql, UsersTextStaysText) {
  const std::vector<std::string> hosts = {"a.b", "x\"}|.*\n"};
  EXPECT_EQ(FormatRange({{"node", "=~", AnyOf(hosts)}, {"job", "!=", "\\"}}, 1500ms),
            R"({node=~"a\\.b|x\"\\}\\|\\.\\*\x0a",job!="\\"}[2s])");
}

TEST(QueryReply, GivesLabelsAndSamplesToTheMillisecond) {
  std::vector<std::string> seen;
  const HttpResponse reply{.body = R"({"status":"success","infos":["x"],"data":{"result":[
      {"metric":{"node":"n1"},"values":[[1767225600.001,"1e-2"],[1767225601,"+Inf"],[1767225602,"NaN"]]},
      {"metric":{},"value":[1767225603,"7"]}]}})"};
  Must(ReadQueryReply(reply, [&](const WrittenSeries& series) {
    for (const auto& [time, value] : series.samples)
      seen.push_back(fmt::format("{} {} {}", series.Find("node"), (time - At(0)).count(), value));
  }));
  EXPECT_THAT(seen, ElementsAre("n1 1 0.01", "n1 1000 inf", "n1 2000 nan", " 3000 7"));
}

TEST(QueryReply, WhatIsNotAWholeAnswerIsAnError) {
  EXPECT_THAT(FaultOfReply(200, "<html>Sign in").message, HasSubstr("check the URL, and any proxy"));
  EXPECT_THAT(FaultOfReply(200, R"({"data":{"result":[{"metric":{},"values":[[1,2]]}]}})").message,
              HasSubstr("does not answer as"));
  EXPECT_THAT(FaultOfReply(200, std::string(100'000, '[') + std::string(100'000, ']')).message,
              HasSubstr("does not answer as"));
  EXPECT_THAT(FaultOfReply(200, R"({"isPartial":true,"data":{"result":[]}})").message, HasSubstr("partial"));
  EXPECT_THAT(FaultOfReply(200, R"({"warnings":["store b is away"],"data":{"result":[]}})").message,
              HasSubstr("store b is away"));
  EXPECT_THAT(FaultOfReply(401, "no org id\n").message,
              HasSubstr("401 (no org id); check the credentials, the tenant"));
  EXPECT_THAT(FaultOfReply(404, "404 page not found").message, HasSubstr("check the URL"));
}

TEST(QueryReply, OnlyALimitOnSizeCallsForASmallerQuery) {
  EXPECT_EQ(
      FaultOfReply(422,
                   R"({"status":"error","error":"query processing would load too many samples into memory"})")
          .code,
      ErrorCode::kInvalid);
  EXPECT_EQ(FaultOfReply(429, "Rate exceeded").code, ErrorCode::kUnavailable);
  EXPECT_EQ(FaultOfReply(400, R"({"status":"error","error":"parse error"})").code, ErrorCode::kUnavailable);
  EXPECT_EQ(FaultOfReply(503, "").code, ErrorCode::kUnavailable);
}

class QueryClientTest : public testing::Test {
 protected:
  void Serve(QueryOptions options, std::function<HttpResponse(const HttpRequest&)> answer) {
    server_ = Must(HttpServer::Start({.address = {"127.0.0.1", 0}, .writing_threads = 8}, std::move(answer)));
    options.remote.url = "http://" + FormatListenAddress(server_->address()) + "/prom";
    client_ = Must(QueryClient::Open(std::move(options)));
  }

  Status Ask() {
    return client_->Samples({{"job", "=", "x"}}, {At(0), At(60.5)}, [](const WrittenSeries&) {});
  }

  std::unique_ptr<HttpServer> server_;
  std::unique_ptr<QueryClient> client_;
};

TEST_F(QueryClientTest, EveryQueryHasTheSitesLabels) {
  HttpRequest seen;
  Serve({.labels = {{"cluster", "a"}}}, [&](const HttpRequest& request) {
    return seen = request, TextResponse(200, std::string(kNoResults));
  });
  Must(Ask());
  const NameValuePairs form = Must(ParseQuery(seen.body));
  EXPECT_EQ(seen.target, "/prom/api/v1/query");
  EXPECT_EQ(FindValue(form, "query"), R"({job="x",cluster="a"}[61s])");
  EXPECT_EQ(FindValue(form, "time"), "1767225660.500");
}

TEST_F(QueryClientTest, NoMoreThanItsLimitAreUnderWay) {
  std::atomic<int> under_way = 0;
  std::atomic<int> too_many = 0;
  std::atomic<int> answered = 0;
  Serve({.concurrency = 2}, [&](const HttpRequest&) {
    too_many += ++under_way > 2 ? 1 : 0;
    std::this_thread::sleep_for(10ms);
    --under_way;
    return TextResponse(200, std::string(kNoResults));
  });
  std::vector<std::jthread> callers(8);
  for (std::jthread& caller : callers) caller = std::jthread([&] { answered += Ask() ? 1 : 0; });
  callers.clear();
  EXPECT_EQ(answered, 8);
  EXPECT_EQ(too_many, 0);
}

TEST_F(QueryClientTest, AnOutageIsNotHammeredAndItsEndIsNoticed) {
  std::atomic<int> requests = 0;
  Serve({}, [&](const HttpRequest&) {
    return ++requests <= 2 ? TextResponse(502, "bad gateway") : TextResponse(200, std::string(kNoResults));
  });
  int refusals = 0;
  for (Status asked = Ask(); !asked; asked = Ask(), ++refusals) {
    ASSERT_THAT(ErrorOf(asked), HasSubstr("/prom: it answered 502 (bad gateway)"));
    std::this_thread::sleep_for(1ms);
  }
  EXPECT_EQ(requests, 3);
  EXPECT_GT(refusals, 2);
}

}  // namespace
}  // namespace fleetlens
