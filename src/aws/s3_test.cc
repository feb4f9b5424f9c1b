#include "aws/s3.h"

#include "aws/s3_url.h"
#include "aws/testing.h"

namespace fleetlens::aws {
namespace {

using testing::HasSubstr;

std::string Refusal(std::string_view code) { return fmt::format("<Error><Code>{}</Code></Error>", code); }

TEST(ObjectUrl, PutsTheBucketInTheHostOnlyWhereThatWorks) {
  const auto url = [](std::string_view uri, std::string_view region = "us-west-2") {
    return Must(ObjectUrl(uri, DefaultEndpoint(kS3, region), region));
  };
  EXPECT_EQ(url("s3://b-1/f/k"), "https://b-1.s3.us-west-2.amazonaws.com/f/k");
  EXPECT_EQ(url("s3://b/k", "cn-north-1"), "https://b.s3.cn-north-1.amazonaws.com.cn/k");
  EXPECT_EQ(url("s3://b.c/k"), "https://s3.us-west-2.amazonaws.com/b.c/k");
  EXPECT_EQ(Must(ObjectUrl("s3://b/a b+c//é?#", "http://127.0.0.1:9", "us-west-2")),
            "http://127.0.0.1:9/b/a%20b%2Bc//%C3%A9%3F%23");
}

TEST(ObjectUrl, RefusesWhatNamesNoObject) {
  for (const char* uri : {"b/k", "s3://b", "s3://b/", "s3:///k", "s3://b@c/k", "s3://../k", "s3://b/f/../k"})
    EXPECT_FALSE(ObjectUrl(uri, "http://127.0.0.1:9", "us-west-2")) << uri;
}

TEST(S3, GetsAnObjectWithItsTag) {
  ScriptedAws aws;
  aws.Reply("text", 200, {{"etag", "\"1\""}});
  const S3Object object = Must(GetObject(*aws.Connect(), "s3://b/a b")).value();
  EXPECT_EQ(object.body, "text");
  EXPECT_EQ(object.etag, "\"1\"");
  EXPECT_EQ(aws.requests().at(0).target, "/b/a%20b");
  EXPECT_THAT(aws.Header(0, "authorization"), HasSubstr("/us-west-2/s3/aws4_request"));
  EXPECT_THAT(aws.Header(0, "authorization"), HasSubstr("x-amz-content-sha256"));
}

TEST(S3, TakesOnlyNoSuchKeyForAMissingObject) {
  ScriptedAws aws;
  aws.Reply(Refusal("NoSuchKey"), 404);
  aws.Reply(Refusal("NoSuchBucket"), 404);
  aws.Reply("<html>", 404);
  aws.Reply(Refusal("AccessDenied"), 403);
  const auto get = [&] { return GetObject(*aws.Connect(), "s3://b/k"); };
  EXPECT_FALSE(Must(get()).has_value());
  EXPECT_THAT(ErrorOf(get()), HasSubstr("NoSuchBucket"));
  EXPECT_THAT(ErrorOf(get()), HasSubstr("cannot read s3://b/k"));
  EXPECT_THAT(ErrorOf(get()), HasSubstr("s3:GetObject and s3:ListBucket"));
}

TEST(S3, ReplacesOnlyOnACondition) {
  ScriptedAws aws;
  aws.Reply("");
  Must(ReplaceObject(*aws.Connect(), "s3://b/k", "abc", "\"1\""));
  EXPECT_EQ(aws.requests().at(0).method, "PUT");
  EXPECT_EQ(aws.Body(0), "abc");
  EXPECT_EQ(aws.Header(0, "if-match"), "\"1\"");
  EXPECT_EQ(aws.Header(0, "x-amz-content-sha256"),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_THAT(ErrorOf(ReplaceObject(*aws.Connect(), "s3://b/k", "abc", "")), HasSubstr("no ETag"));
  EXPECT_EQ(aws.requests().size(), 1);
}

TEST(S3, TellsItsOwnWriteFromSomeoneElses) {
  ScriptedAws aws;
  aws.Reply(Refusal("PreconditionFailed"), 412);
  aws.Reply("theirs");
  EXPECT_EQ(ReplaceObject(*aws.Connect(), "s3://b/k", "ours", "1").error().code, ErrorCode::kInUse);
  aws.Reply("", 500);
  aws.Reply(Refusal("PreconditionFailed"), 412);
  aws.Reply("ours");
  Must(ReplaceObject(*aws.Connect(), "s3://b/k", "ours", "1"));
}

TEST(S3, DownloadsRangesOfOneVersionOnly) {
  ScriptedAws aws;
  const auto client = aws.Connect();
  aws.Reply("ab", 206, {{"etag", "1"}, {"content-range", "bytes 0-1/5"}});
  aws.Reply("cd", 206, {{"etag", "1"}, {"content-range", "bytes 2-3/5"}});
  aws.Reply(Refusal("PreconditionFailed"), 412);
  Download download = Must(Download::Start(*client, "s3://b/k", {})).value();
  EXPECT_EQ(Must(download.Next({})), "ab");
  EXPECT_EQ(Must(download.Next({})), "cd");
  EXPECT_THAT(ErrorOf(download.Next({})), HasSubstr("was replaced while it was read"));
  EXPECT_THAT(aws.Header(2, "range"), testing::StartsWith("bytes=4-"));
  EXPECT_EQ(aws.Header(2, "if-match"), "1");
}

TEST(S3, DeletesThePartsOfAnUploadThatFailsWithA200) {
  ScriptedAws aws;
  const auto client = aws.Connect();
  aws.Reply("<UploadId>a+b</UploadId>");
  aws.Reply("", 200, {{"etag", "1"}});
  aws.Reply(Refusal("InternalError"));
  {
    Upload upload(*client, "s3://b/k");
    Must(upload.Write("abc", {}));
    EXPECT_THAT(ErrorOf(upload.Complete({})), HasSubstr("InternalError"));
  }
  std::vector<std::string> asked;
  for (const HttpRequest& request : aws.requests()) asked.push_back(request.method + " " + request.target);
  EXPECT_THAT(asked, testing::ElementsAre("POST /b/k?uploads=", "PUT /b/k?partNumber=1&uploadId=a%2Bb",
                                          "POST /b/k?uploadId=a%2Bb", "DELETE /b/k?uploadId=a%2Bb"));
}

TEST(S3, AnEmptyRangeIsNotTheEndOfADownload) {
  ScriptedAws aws;
  const auto client = aws.Connect();
  aws.Reply("ab", 206, {{"content-range", "bytes 0-1/5"}});
  aws.Reply("", 206, {{"content-range", "bytes 2-4/5"}});
  Download download = Must(Download::Start(*client, "s3://b/k", {})).value();
  EXPECT_EQ(Must(download.Next({})), "ab");
  EXPECT_THAT(ErrorOf(download.Next({})), HasSubstr("no more of s3://b/k after 2 bytes"));
}

}  // namespace
}  // namespace fleetlens::aws
