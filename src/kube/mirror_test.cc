#include "kube/mirror.h"

#include "support/testing.h"

namespace fleetlens::kube {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Gives its answers in turn, and a stream's in pieces of a few bytes.
class ScriptedApi final : public Api {
 public:
  Result<std::string> Get(const std::string& path, const std::stop_token&) override {
    paths.push_back(path);
    Result<std::string> answer = answers.at(0);
    answers.pop_front();
    return answer;
  }

  Status Stream(const std::string& path, Duration, const Reader& read, const std::stop_token& stop) override {
    ASSIGN_OR_RETURN(const std::string body, Get(path, stop));
    read("");
    for (size_t at = 0; at < body.size() && read(body.substr(at, 7)); at += 7) {
    }
    return {};
  }

  std::deque<Result<std::string>> answers;
  std::vector<std::string> paths;
};

class MirrorTest : public testing::Test {
 protected:
  static std::string Item(std::string_view uid, int version) {
    return fmt::format(R"({{"metadata": {{"uid": "{}", "resourceVersion": "{}"}}}})", uid, version);
  }
  static std::string Page(std::string_view uid, std::string_view next = "") {
    return fmt::format(R"({{"metadata": {{"resourceVersion": "5", "continue": "{}"}}, "items": [{}]}})", next,
                       Item(uid, 1));
  }
  static std::string Event(std::string_view type, const std::string& object) {
    return fmt::format("{{\"type\": \"{}\", \"object\": {}}}\n", type, object);
  }

  Status Turn(std::deque<Result<std::string>> answers) {
    api_.answers = std::move(answers);
    return mirror_.Turn({});
  }

  std::vector<std::string> Uids() {
    std::vector<std::string> uids;
    const auto snapshot = Must(mirror_.Take(0s, {}));
    uids.reserve(snapshot.objects.size());
    for (const auto& pod : snapshot.objects)
      uids.push_back(pod->meta.uid + (pod->meta.unseen_end ? " lost" : pod->meta.gone ? " gone" : ""));
    mirror_.Forget(snapshot.gone_until);
    return uids;
  }

  ScriptedApi api_;
  Time now_ = At(0);
  Mirror<PodObject> mirror_{"pods", api_, [this] { return now_; }};
};

TEST_F(MirrorTest, ListsPagesAndWatchesFromTheLastBookmark) {
  Must(Turn({Page("a", "x/y"), Page("b"),
             Event("ADDED", Item("c", 6)) + Event("DELETED", Item("c", 7)) + Event("BOOKMARK", Item("", 9)) +
                 "{\"type"}));
  EXPECT_THAT(Uids(), ElementsAre("c gone", "a", "b"));
  Must(Turn({""}));
  EXPECT_THAT(Uids(), ElementsAre("a", "b"));
  EXPECT_THAT(api_.paths, ElementsAre("/api/v1/pods?limit=500", HasSubstr("continue=x%2Fy"),
                                      HasSubstr("resourceVersion=5&allowWatchBookmarks=true"),
                                      HasSubstr("resourceVersion=9")));
}

TEST_F(MirrorTest, ListsAgainAfterEitherKindOfExpiry) {
  EXPECT_FALSE(Turn({Page("a"), Event("ADDED", Item("b", 6)) + Event("ERROR", R"({"code": 410})")}));
  Must(Turn({Page("c"), ""}));
  EXPECT_THAT(Uids(), ElementsAre("a lost", "b lost", "c"));
  EXPECT_FALSE(Turn({Invalid("too old")}));
  EXPECT_THAT(ErrorOf(mirror_.Take(0s, {})), HasSubstr("still being listed"));
  Must(Turn({Page("c"), ""}));
  EXPECT_THAT(Uids(), ElementsAre("c"));
}

TEST_F(MirrorTest, GoesOnAfterAnOutageWhereItWas) {
  Must(Turn({Page("a"), Event("DELETED", Item("a", 6))}));
  EXPECT_FALSE(Turn({Fail(ErrorCode::kUnavailable, "refused")}));
  EXPECT_EQ(ErrorOf(mirror_.Take(0s, {})), "refused");
  Must(Turn({""}));
  EXPECT_THAT(api_.paths.back(), HasSubstr("resourceVersion=6"));
  EXPECT_THAT(Uids(), ElementsAre("a gone"));
}

TEST_F(MirrorTest, ListsAgainAfterALongSilence) {
  Must(Turn({Page("a"), ""}));
  now_ = At(1000);
  Must(Turn({Page("b"), ""}));
  EXPECT_THAT(Uids(), ElementsAre("a lost", "b"));
}

TEST_F(MirrorTest, TakesNoOtherAnswerForAnEmptyList) {
  for (const std::string answer : {"{}", "<html>"})
    EXPECT_THAT(ErrorOf(Turn({answer})), HasSubstr("check the API server's URL"));
}

TEST_F(MirrorTest, RefusesPagesThatGoInACircle) {
  EXPECT_THAT(ErrorOf(Turn({Page("a", "x"), Page("b", "y"), Page("a", "x")})), HasSubstr("same page token"));
}

}  // namespace
}  // namespace fleetlens::kube
