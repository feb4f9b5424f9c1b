#include "net/http_server.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <latch>

#include "base/file.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

// A client that has sent a request, and reads only when told to.
class RawClient {
 public:
  RawClient(const HttpServer& server, std::string_view request) : fd_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{AF_INET, htons(server.address().port), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(fd_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)), 0);
    EXPECT_EQ(send(fd_.get(), request.data(), request.size(), MSG_NOSIGNAL), std::ssize(request));
  }

  pollfd Readable() const { return {fd_.get(), POLLIN, 0}; }

  std::string ReadToEnd() const {
    std::string all;
    std::array<char, 65536> buffer;
    for (ssize_t size = 0; (size = recv(fd_.get(), buffer.data(), buffer.size(), 0)) > 0;)
      all.append(buffer.data(), static_cast<size_t>(size));
    return all;
  }

 private:
  UniqueFd fd_;
};

constexpr std::string_view kLastGet = "GET / HTTP/1.0\r\n\r\n";

TEST(HttpServer, UnreadResponsesMakeWayForTheNewest) {
  constexpr size_t kSize = 8 * kMiB;
  const auto server =
      Must(HttpServer::Start({.address = {"127.0.0.1", 0}, .admission = {.most_unsent_bytes = kMiB}},
                             [](const HttpRequest&) { return TextResponse(200, std::string(kSize, 'x')); }));
  const RawClient stalled(*server, kLastGet);
  pollfd begun = stalled.Readable();
  ASSERT_EQ(poll(&begun, 1, -1), 1);
  // Over the limit itself, and sent all the same.
  const auto whole = [&] { return RawClient(*server, kLastGet).ReadToEnd().size() > kSize; };
  // The first may lose its place to the stalled one, while the kernel still takes bytes of that.
  EXPECT_TRUE(whole() || whole());
  EXPECT_LT(stalled.ReadToEnd().size(), kSize);
}

TEST(HttpServer, StrangersBehindSlowHandlersAreToldToRetryAndTheTrustedAreServed) {
  std::latch slow(1);
  const HttpServer::Options options{
      .address = {"127.0.0.1", 0},
      .reading_threads = 1,
      .writing_threads = 1,
      .admission = {.most_connections = 4, .is_trusted = [](const HttpRequest&) { return true; }}};
  const auto server = Must(HttpServer::Start(options, [&](const HttpRequest& request) {
    if (request.method == "GET") slow.wait();
    return TextResponse(200, "done");
  }));
  const std::array<RawClient, 2> readers = {RawClient(*server, kLastGet), RawClient(*server, kLastGet)};
  std::array<pollfd, 2> answered = {readers[0].Readable(), readers[1].Readable()};
  EXPECT_EQ(poll(answered.data(), answered.size(), -1), 1);
  const size_t refused = answered[0].revents != 0 ? 0 : 1;
  EXPECT_THAT(readers.at(refused).ReadToEnd(), testing::ContainsRegex("^HTTP/1.1 503 .*retry-after: 1"));
  EXPECT_THAT(RawClient(*server, "POST / HTTP/1.0\r\n\r\n").ReadToEnd(), testing::EndsWith("done"));
  slow.count_down();
  EXPECT_THAT(readers.at(1 - refused).ReadToEnd(), testing::EndsWith("done"));
}

}  // namespace
}  // namespace fleetlens
