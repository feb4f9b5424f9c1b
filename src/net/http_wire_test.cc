#include "net/http_wire.h"

#include "support/testing.h"

namespace fleetlens {
namespace {

// The body, or else the refusal, when `bytes` come in pieces of that size.
std::string OutcomeOf(std::string_view bytes, size_t piece) {
  RequestParser parser(100);
  std::string input;
  for (size_t at = 0; at < bytes.size(); at += piece) {
    std::string_view rest = input.append(bytes.substr(at, piece));
    const auto stage = parser.Feed(rest);
    if (!stage) return fmt::format("{} {}", stage.error().status, stage.error().body);
    if (stage == RequestParser::Stage::kDone) return parser.request().body;
    input = std::string(rest);
  }
  return "unfinished";
}

std::string WithHeaders(int count, size_t length) {
  std::string request = "GET / HTTP/1.1\r\n";
  for (int i = 0; i < count; ++i) request += "x: " + std::string(length, 'y') + "\r\n";
  return request + "\r\n";
}

class RequestParserTest : public testing::TestWithParam<size_t> {};
INSTANTIATE_TEST_SUITE_P(Pieces, RequestParserTest, testing::Values(1, 7, 16384));

TEST_P(RequestParserTest, ReadsBothKindsOfBody) {
  EXPECT_EQ(OutcomeOf("POST / HTTP/1.1\r\nContent-Length: 5\r\n\r\nhelloGET", GetParam()), "hello");
  EXPECT_EQ(OutcomeOf("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n",
                      GetParam()),
            "hello");
}

TEST_P(RequestParserTest, RefusesWhatIsPastALimit) {
  using testing::StartsWith;
  const std::string chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  EXPECT_THAT(OutcomeOf("POST / HTTP/1.1\r\nContent-Length: 101\r\n\r\n", GetParam()), StartsWith("413 "));
  EXPECT_THAT(OutcomeOf(chunked + "1\r\nx\r\n64\r\n", GetParam()), StartsWith("413 "));
  EXPECT_THAT(OutcomeOf(chunked + "1;" + std::string(40'000, 'x'), GetParam()), StartsWith("400 "));
  EXPECT_EQ(OutcomeOf(WithHeaders(128, 200), GetParam()), "");
  for (const std::string& request : {WithHeaders(129, 1), WithHeaders(40, 1000)})
    EXPECT_THAT(OutcomeOf(request, GetParam()), testing::HasSubstr("header limit"));
}

}  // namespace
}  // namespace fleetlens
