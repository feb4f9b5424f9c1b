#include "aws/client.h"

#include <set>

#include "aws/testing.h"

namespace fleetlens::aws {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;
using testing::Not;

constexpr Operation kList{kSageMaker, "ListClusters"};
constexpr Operation kDelete{kSageMaker, "BatchDeleteClusterNodes", Retry::kIfThrottled};
constexpr const char* kThrottled = R"({"__type": "ThrottlingException"})";

Fault FaultOf(int status, std::string body, NameValuePairs headers = {}) {
  return ReadFault(kList, {status, std::move(headers), std::move(body)},
                   {"key", "hush", "pass-1", {}, "profile 'lab'"});
}

TEST(AwsClient, SignsWhatItSendsAndNothingElse) {
  ScriptedAws aws;
  aws.Reply(R"({"Answer": 42})");
  const auto client =
      aws.Connect({"AWS_ACCESS_KEY_ID=key", "AWS_SECRET_ACCESS_KEY=hush", "AWS_SESSION_TOKEN=pass"});
  EXPECT_EQ(client->Call({kPricing, "GetProducts"}, JsonObject().Add("Name", "a\"b").Add("Most", 3))
                .value()
                .root()["Answer"]
                .Number(),
            42);
  EXPECT_EQ(aws.Body(0), R"({"Name":"a\"b","Most":3})");
  EXPECT_EQ(aws.Header(0, "x-amz-target"), "AWSPriceListService.GetProducts");
  EXPECT_THAT(aws.Header(0, "authorization"),
              HasSubstr("/us-east-1/pricing/aws4_request, "
                        "SignedHeaders=content-type;host;x-amz-date;x-amz-security-token;x-amz-target,"));
}

TEST(AwsClient, SignsAPlainRequest) {
  ScriptedAws aws;
  aws.Reply("stored");
  const Operation write{{.signing_name = "aps", .iam_prefix = "aps"}, "RemoteWrite"};
  const std::string body("a\0b", 3);
  EXPECT_EQ(aws.Connect()
                ->Send(write, {.method = "POST", .target = aws.url() + "/write", .body = body})
                .value()
                .body,
            "stored");
  EXPECT_EQ(aws.Body(0), body);
  EXPECT_THAT(aws.Header(0, "authorization"), HasSubstr("/us-west-2/aps/"));
}

TEST(AwsClient, TriesAgainWithGrowingRandomPauses) {
  ScriptedAws aws;
  const auto client = aws.Connect();
  std::set<Duration> last_pauses;
  for (int call = 0; call < 5; ++call) {
    aws.pauses.clear();
    aws.Reply(kThrottled, 400);
    aws.Reply("<html>Bad gateway</html>", 502);
    aws.Reply("", 429);
    aws.Reply("");
    EXPECT_TRUE(client->Call(kList, {}));
    ASSERT_THAT(aws.pauses,
                ElementsAre(AllOf(Ge(250ms), Le(500ms)), AllOf(Ge(500ms), Le(1s)), AllOf(Ge(1s), Le(2s))));
    last_pauses.insert(aws.pauses.back());
  }
  EXPECT_GT(last_pauses.size(), 1);
}

TEST(AwsClient, GivesUpAfterItsAttemptsOrWhenStopped) {
  ScriptedAws aws;
  const auto client = aws.Connect();
  for (int attempt = 0; attempt < 9; ++attempt) aws.Reply(kThrottled, 400);
  const Fault fault = client->Call(kList, {}).error();
  EXPECT_EQ(fault.code, ErrorCode::kUnavailable);
  EXPECT_THAT(fault.message, HasSubstr("tried 5 times"));
  EXPECT_EQ(aws.requests().size(), 5);

  aws.pauses.clear();
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_FALSE(client->Call(kList, {}, stop.get_token()));
  EXPECT_LE(aws.pauses.size(), 1);
}

TEST(AwsClient, NeverRepeatsBlindlyWhatMayHaveBeenDone) {
  ScriptedAws aws;
  aws.Reply(kThrottled, 400);
  aws.Reply("", 503);
  EXPECT_EQ(aws.Connect()->Call(kDelete, {}).error().cause, Cause::kUncertain);
  EXPECT_EQ(aws.requests().size(), 2);
}

TEST(AwsClient, TreatsNoAnswerAsUncertain) {
  ScriptedAws aws;
  const std::string closed = ScriptedAws().url();
  const auto client =
      aws.Connect({"AWS_ACCESS_KEY_ID=key", "AWS_SECRET_ACCESS_KEY=hush", "AWS_ENDPOINT_URL=" + closed});
  EXPECT_EQ(client->Call(kDelete, {}).error().cause, Cause::kUncertain);
  EXPECT_EQ(aws.pauses.size(), 0);
  EXPECT_THAT(client->Call(kList, {}).error().message, HasSubstr("cannot reach " + closed));
  EXPECT_EQ(aws.pauses.size(), 4);
}

TEST(AwsClient, GivesAwsCodeAndDoesNotRepeatARefusal) {
  ScriptedAws aws;
  aws.Reply(R"({"__type": "com.amazon#ResourceLimitExceeded", "Message": "Quota is 4."})", 400);
  const Fault fault = aws.Connect()->Call(kList, {}).error();
  EXPECT_EQ(fault.aws_code, "ResourceLimitExceeded");
  EXPECT_EQ(fault.message, "sagemaker:ListClusters failed (ResourceLimitExceeded: Quota is 4)");
  EXPECT_EQ(aws.requests().size(), 1);
}

TEST(AwsClient, PagesUntilThereIsNoTokenButNotForEver) {
  ScriptedAws aws;
  const auto client = aws.Connect();
  std::string seen;
  const auto note = [&](Field page) { seen += page["Item"].Text(); };
  for (const char* page :
       {R"({"Item": "a", "NextToken": "1"})", R"({"NextToken": "2"})", R"({"Item": "b", "NextToken": ""})"})
    aws.Reply(page);
  EXPECT_TRUE(client->ForEachPage(kList, JsonObject().Add("Most", 1), note));
  EXPECT_EQ(seen, "ab");
  EXPECT_EQ(aws.Body(2), R"({"Most":1,"NextToken":"2"})");

  for (int page = 0; page < 2; ++page) aws.Reply(R"({"NextToken": "1"})");
  EXPECT_THAT(client->ForEachPage(kList, {}, note).error().message, HasSubstr("same page token"));
  aws.Reply("<html>Sign in to the network</html>");
  EXPECT_THAT(client->ForEachPage(kList, {}, note).error().message, HasSubstr("is not JSON"));
}

TEST(AwsFault, NamesTheMissingActionInEveryFormat) {
  for (const Fault& fault : {
           FaultOf(400, R"({"__type": "AccessDeniedException"})"),
           FaultOf(400, "{}", {{"x-amzn-errortype", "AccessDeniedException:http://internal/"}}),
           FaultOf(403, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>"),
           FaultOf(403, "<html><title>Forbidden</title></html>"),
       }) {
    EXPECT_EQ(fault.code, ErrorCode::kDenied);
    EXPECT_THAT(
        fault.message,
        HasSubstr("allow the IAM action sagemaker:ListClusters for the credentials from profile 'lab'"));
  }
}

TEST(AwsFault, TellsOtherCausesFromAMissingAction) {
  EXPECT_THAT(FaultOf(403, R"({"__type": "ExpiredTokenException"})").message, HasSubstr("have expired"));
  EXPECT_THAT(FaultOf(400, R"({"__type": "InvalidSignatureException", "message": "Signature expired: 2026"})")
                  .message,
              HasSubstr("clock"));
  EXPECT_THAT(FaultOf(403, "<Code>SignatureDoesNotMatch</Code>").message,
              HasSubstr("check the secret access key"));
  EXPECT_THAT(FaultOf(400, R"({"__type": "UnrecognizedClientException"})").message,
              HasSubstr("does not know"));
  EXPECT_EQ(FaultOf(400, R"({"__type": "ResourceNotFound"})").code, ErrorCode::kNotFound);
  EXPECT_EQ(FaultOf(400, R"({"__type": "ValidationException"})").code, ErrorCode::kInvalid);
  EXPECT_THAT(FaultOf(404, "<title>Not &quot;here&quot;</title>").message,
              HasSubstr("(HTTP 404: Not \"here\"); that does not look like AWS"));
}

TEST(AwsFault, ReadsLiteralXml) {
  EXPECT_THAT(FaultOf(400, "<Code>Odd</Code><Message><![CDATA[a &lt; b]]></Message>").message,
              HasSubstr("(Odd: a &lt; b)"));
}

TEST(AwsFault, KeepsSecretsOutOfItsMessage) {
  const Fault fault = FaultOf(
      403, R"({"__type": "InvalidSignatureException", "message": "No hush or pass-1.\nThe request was..."})");
  EXPECT_THAT(fault.message, AllOf(HasSubstr("No *** or ***)"), Not(HasSubstr("The request was"))));
}

TEST(AwsClient, RefusesPagesThatGoInACircle) {
  ScriptedAws aws;
  for (const char* token : {"a", "b", "a"}) aws.Reply(JsonObject().Add("NextToken", token).Text());
  EXPECT_THAT(aws.Connect()->ForEachPage(kList, {}, [](Field) {}).error().message,
              HasSubstr("same page token"));
}

}  // namespace
}  // namespace fleetlens::aws
