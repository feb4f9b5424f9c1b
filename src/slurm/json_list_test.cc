#include "slurm/json_list.h"

#include "support/testing.h"

namespace fleetlens::slurm {
namespace {

using testing::HasSubstr;

// Collects the names of the jobs, each with a dot after it, and refuses the name "bad".
struct Listener {
  std::string names;
  JsonListReader reader{"jobs", [this](const JsonRecord& job) -> Status {
                          if (job["name"].Text() == "bad") return Invalid("a bad name");
                          names += fmt::format("{}.", job["name"].Text());
                          return {};
                        }};
};

// The names or the error, which must be the same for every size of the pieces.
std::string Outcome(std::string_view output) {
  std::string first;
  for (size_t size = output.size(); size > 0; --size) {
    Listener listener;
    for (size_t at = 0; at < output.size(); at += size) listener.reader.Add(output.substr(at, size));
    const Status finished = listener.reader.Finish();
    const std::string outcome = finished ? listener.names : finished.error().message;
    if (size == output.size()) first = outcome;
    EXPECT_EQ(outcome, first) << "in pieces of " << size;
  }
  return first;
}

TEST(JsonListReader, HandsOverRecordsWhileTheRestIsStillToCome) {
  for (const auto& [head, record] :
       {std::pair(R"({"jobs":[)", R"({"name":"a","sockets":[{"index":0},{"index":1}]},)"),
        std::pair("{\n  \"jobs\": [", "\n    {\n      \"name\": \"a\"\n    },"),
        std::pair(R"({"meta": {"command": ["show", "jobs"]}, "errors": [], "jobs": [)",
                  R"({"name": "a"}, )")}) {
    Listener listener;
    listener.reader.Add(head);
    for (int i = 0; i < 1000; ++i) listener.reader.Add(record);
    EXPECT_GT(listener.names.size(), 2 * 990) << record;
  }
}

TEST(JsonListReader, UsersTextIsNeverTakenForARecord) {
  EXPECT_EQ(Outcome(R"({"jobs":[{"name":"},{\"name\":\"x"},{"name":"},{","name2":"]}\\"},{"name":"c"}]})"),
            R"(},{"name":"x.},{.c.)");
  EXPECT_EQ(Outcome("{\"jobs\":[{\"name\":\"日本\xff\"},{\"name\":\"\xe6\"},{\"name\":\"語\"}]}"),
            "日本\uFFFD.\uFFFD.語.");
}

TEST(JsonListReader, AWrongGuessChangesNothing) {
  EXPECT_EQ(
      Outcome(R"({"jobs":[{"name":"a","steps":[{"name":"x"},{"name":"y"}]},{"name":"b"},{"name":"c"}]})"),
      "a.b.c.");
  EXPECT_EQ(Outcome(R"({"jobs":[{"name":"a"},{"name":"b"}],"warnings":[{"name":"x"},{"name":"y"}]})"),
            "a.b.");
  EXPECT_EQ(Outcome(R"({"meta":{"jobs":[{"name":"x"},{"name":"y"}]},"jobs":[{"name":"a"},{"name":"b"}]})"),
            "a.b.");
  EXPECT_EQ(Outcome(R"({"old\"jobs":[{"name":"x"},{"name":"y"}],"jobs":[{"name":"a"}]})"), "a.");
  EXPECT_EQ(Outcome(R"({"jobs":[{"id":1,"name":"a"},{"name":"b"},{},{"id":2,"name":"c"}]})"), "a.b..c.");
}

TEST(JsonListReader, DamageAnywhereFailsTheListing) {
  EXPECT_THAT(Outcome(R"({"jobs":[{"name":"a"},{"name":"b"},{"name":"c"})"), HasSubstr("not JSON"));
  EXPECT_THAT(Outcome(R"({"jobs":[{"name":"a"},{"name":b},{"name":"c"}]})"), HasSubstr("not JSON"));
  EXPECT_THAT(Outcome(R"({"jobs":[{"name":"a"},,{"name":"b"},{"name":"c"}]})"), HasSubstr("not JSON"));
  EXPECT_EQ(Outcome(R"({"jobs":[{"name":"a"},7,{"name":"b"},{"name":"c"}]})"),
            "one of its jobs is not an object");
  EXPECT_EQ(Outcome(R"({"jobs":[{"name":"bad"},{"name":"b"},{"name":"c"}]})"), "a bad name");
}

TEST(JsonListReader, SlurmsOwnErrorComesFirstWhereverItStands) {
  EXPECT_THAT(Outcome(R"({"jobs":[{"name":"bad"},{"name":"b"}],"errors":[{"description":"no answer"}]})"),
              HasSubstr("it reports 'no answer'"));
}

}  // namespace
}  // namespace fleetlens::slurm
