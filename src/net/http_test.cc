#include "net/http.h"

#include "net/http_client.h"
#include "net/http_server.h"
#include "net/token_file.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(Http, QueryMakesTheRoundTrip) {
  const NameValuePairs parameters = {{"id", "5+1"}, {"a b", "日&=%"}};
  EXPECT_EQ(Must(ParseQuery(FormatQuery(parameters))), parameters);
  for (const char* bad : {"a=%", "a=%4", "a=%zz"}) EXPECT_FALSE(ParseQuery(bad)) << bad;
}

TEST(Http, ParsesListenAddresses) {
  EXPECT_EQ(FormatListenAddress(Must(ParseListenAddress("localhost:80"))), "127.0.0.1:80");
  EXPECT_EQ(FormatListenAddress(Must(ParseListenAddress("[::1]:80"))), "[::1]:80");
  EXPECT_EQ(Must(ParseListenAddress(":9470")).host, "");
  for (const char* bad : {"8470", "head:8470", ":65536", "127.0.0.1:"})
    EXPECT_FALSE(ParseListenAddress(bad)) << bad;
  EXPECT_FALSE(IsLoopback("127.example.org"));
  EXPECT_FALSE(IsLoopback(""));
}

TEST(Http, UrlsAreShownWithoutCredentials) {
  EXPECT_EQ(Must(ParseUrl("https://user:secret@localhost/write")).display, "https://localhost/write");
  EXPECT_FALSE(ParseUrl("file:///etc/passwd"));
}

TEST(Http, ClientAndServerAgree) {
  const auto server = Must(
      HttpServer::Start({.address = {"127.0.0.1", 0}, .largest_body = 10}, [](const HttpRequest& request) {
        if (request.target == "/bug") throw std::logic_error("oops");
        return TextResponse(201, fmt::format("{} {} {} {}", request.method, request.target,
                                             FindValue(request.headers, "x-a"), request.body));
      }));
  const std::string url = "http://" + FormatListenAddress(server->address());
  HttpClient client;
  const HttpResponse response = Must(client.Send({"POST", url + "/p?q", {{"X-A", "b"}}, "body"}, 1min));
  EXPECT_EQ(response.status, 201);
  EXPECT_EQ(response.body, "POST /p?q b body");
  EXPECT_THAT(std::string(FindValue(response.headers, "content-type")), HasSubstr("text/plain"));
  EXPECT_EQ(Must(client.Send({"POST", url, {}, "longer than ten"}, 1min)).status, 413);
  EXPECT_EQ(Must(client.Send({"GET", url + "/bug"}, 1min)).status, 500);
  EXPECT_THAT(ErrorOf(HttpServer::Start({.address = server->address()}, {})),
              HasSubstr("cannot listen on 127.0.0.1"));
}

TEST(TokenFile, ReadsTokensAndNeverQuotesThem) {
  const TempFolder folder = {
      {"good", "\xEF\xBB\xBF# new\r\n one \r\n\r\ntwo"}, {"bad", "Bearer secret\n"}, {"empty", "\n"}};
  EXPECT_THAT(Must(ReadTokenFile(folder.Path("good"))), ElementsAre("one", "two"));
  EXPECT_THAT(ErrorOf(ReadTokenFile(folder.Path("bad"))),
              testing::AllOf(HasSubstr("line 1"), Not(HasSubstr("secret"))));
  EXPECT_THAT(ErrorOf(ReadTokenFile(folder.Path("empty"))), HasSubstr("no token"));
}

TEST(Addresses, ANulCharacterHidesNothing) {
  EXPECT_FALSE(ParseListenAddress(std::string("127.0.0.1") + '\0' + "x:80"));
  EXPECT_FALSE(ParseUrl(std::string("http://head") + '\0' + ".example"));
}

}  // namespace
}  // namespace fleetlens
