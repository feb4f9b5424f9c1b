#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "aws/local_cluster.h"
#include "backup/create.h"
#include "backup/restore.h"
#include "base/bytes.h"
#include "base/json_object.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/api_client.h"
#include "cli/commands.h"
#include "cli/config/config.h"
#include "cli/installed_server.h"

namespace fleetlens {
namespace {

std::vector<Flag> WithFolderFlags(Flag own) {
  return {{"data", "DIR", "The server's data folder (default that of the config)"},
          {"config", "FILE", "The server's config (default /etc/fleetlens/fleetlens.yaml, if it is there)"},
          kAwsRegionFlag,
          kAwsProfileFlag,
          std::move(own)};
}

// The settings that the server on this machine has.
Result<ServerOptions> LoadServerOptions(const Arguments& arguments) {
  Arguments own;
  for (const char* name : {"data", "config", "aws-region", "aws-profile"}) {
    if (arguments.Has(name)) own.flags[name] = arguments.Values(name);
  }
  const std::string installed(kServicesConfig);
  if (!own.Has("data") && !own.Has("config") && GetEnv("FLEETLENS_DATA").empty() && PathExists(installed))
    own.flags["config"] = {installed};
  ASSIGN_OR_RETURN(Config config, LoadConfig(Program::kServer, own));
  config.server.backups.aws.fallback_region = aws::LocalRegion(aws::ResourceConfigPath());
  return std::move(config.server);
}

Result<std::string> AskForDataFolder(const Arguments& arguments) {
  ASSIGN_OR_RETURN(ApiClient client, ApiClient::For(arguments));
  const Result<Document> status = client.Get("status");
  if (!status) return Fail(ErrorCode::kFailed, "{}; or name its folder with --data", status.error().message);
  std::string folder = status->root()["data_folder"].Text();
  const std::string host = status->root()["host"].Text();
  if (folder.empty()) return Invalid("{} does not tell its folder; name it with --data", client.shown_url());
  if (host == ShortHostName()) return folder;
  return Invalid("a backup reads the server's files, which are in {} on {}; run it there", folder, host);
}

// So that Ctrl-C leaves no partial file or upload behind. A second one ends the process, which may be stuck
// on a dead mount.
std::stop_token StopOnSignal() {
  (void)std::signal(SIGXFSZ, SIG_IGN);  // A limit on the size of files is an error to report.
  BlockStopSignals();
  std::stop_source source;
  std::thread([source]() mutable {
    WaitForStopSignal();
    source.request_stop();
    WaitForStopSignal();
    _exit(1);
  }).detach();
  return source.get_token();
}

std::unexpected<Error> ExplainNoBackup(const Error& cause) {
  std::string_view advice;
  if (cause.code == ErrorCode::kInUse) advice = "; --force replaces it";
  if (cause.code == ErrorCode::kDenied && geteuid() != 0)
    advice = "; run it as root, or as the server's user";
  if (cause.code == ErrorCode::kUnavailable && !cause.message.contains(';') &&
      cause.message.contains("space"))
    advice = "; free some, or back up to another disk";
  return Fail(ErrorCode::kFailed, "no backup was made: {}{}", cause.message, advice);
}

Status RunBackup(const Arguments& arguments) {
  const std::stop_token stop = StopOnSignal();
  Arguments settings = arguments;
  if (!arguments.Has("data") && !arguments.Has("config") &&
      (arguments.Has("server") || !GetEnv("FLEETLENS_SERVER").empty())) {
    ASSIGN_OR_RETURN(settings.flags["data"].emplace_back(), AskForDataFolder(arguments));
  }
  ASSIGN_OR_RETURN(const ServerOptions server, LoadServerOptions(settings));
  ASSIGN_OR_RETURN(const auto place, backup::Place::At(arguments.operands.front(), server.backups.aws));
  const backup::CreateOptions options{
      .data_folder = server.data_folder,
      .scope = arguments.Has("ledger-only") ? backup::Scope::kLedger : backup::Scope::kEverything,
      .force = arguments.Has("force")};
  const Result<backup::Created> created = backup::Create(options, *place, Now(), stop);
  if (!created) return ExplainNoBackup(created.error());

  const JsonObject json = JsonObject()
                              .Add("backup", place->location())
                              .Add("data_folder", server.data_folder)
                              .Add("files", created->files)
                              .Add("size_bytes", created->bytes)
                              .Add("left_out", created->left_out);
  RETURN_IF_ERROR(Print(arguments.Has("json")
                            ? json.Pretty()
                            : fmt::format("Backed up {} of {} to {} ({}).\n", Counted(created->files, "file"),
                                          server.data_folder, place->location(),
                                          FormatBytes(static_cast<double>(created->bytes)))));
  if (created->left_out.empty()) return {};
  return Fail(ErrorCode::kNotFound, "the backup has all but this: {}", Join(created->left_out, "; "));
}

// What root restores must be the server's own, and root must not follow links that the server's user has
// laid.
Status BecomeOwnerOf(const std::string& folder) {
  struct stat owner{};
  if (geteuid() != 0 || stat(folder.c_str(), &owner) != 0 || owner.st_uid == 0) return {};
  if (setgroups(0, nullptr) != 0 || setgid(owner.st_gid) != 0 || setuid(owner.st_uid) != 0)
    return SystemError("become the owner of", folder);
  return {};
}

Status RunRestore(const Arguments& arguments) {
  const std::stop_token stop = StopOnSignal();
  ASSIGN_OR_RETURN(const ServerOptions server, LoadServerOptions(arguments));
  std::string location = arguments.operands.front();
  if (location.ends_with('/') || ListFolder(location)) location = backup::DailyFileIn(location);
  ASSIGN_OR_RETURN(const auto place, backup::Place::At(location, server.backups.aws));
  ASSIGN_OR_RETURN(std::optional<backup::Source> source, place->Read(stop));
  if (!source) return Fail(ErrorCode::kNotFound, "there is no {}; check the name", location);
  RETURN_IF_ERROR(BecomeOwnerOf(server.data_folder));
  ASSIGN_OR_RETURN(const backup::Restored restored,
                   backup::Restore(*std::move(source), location, server.data_folder, stop));

  if (arguments.Has("json")) {
    return Print(JsonObject()
                     .Add("backup", location)
                     .Add("data_folder", server.data_folder)
                     .Add("created", FormatRfc3339(restored.created))
                     .Add("files", restored.files)
                     .Add("kept", restored.kept)
                     .Pretty());
  }
  if (!restored.kept.empty())
    PrintNote("these were there already, and stay in place of the backup's: " + Join(restored.kept, ", "));
  return Print(fmt::format("Restored {} to {}, as of {}. Start the server on that folder.\n",
                           Counted(restored.files, "file"), server.data_folder,
                           FormatLocalTime(restored.created)));
}

}  // namespace

CommandSpec BackupCommand() {
  std::vector<Flag> flags = WithFolderFlags({"ledger-only", "", "Leave out the series and the tokens"});
  flags.push_back({"force", "", "Replace FILE even if it is not an earlier backup of this ledger"});
  flags = WithClientFlags(std::move(flags));
  std::ranges::find(flags, "server", &Flag::name)->help =
      "Ask this server, on this machine, for its data folder (default $FLEETLENS_SERVER)";
  return {.name = "backup",
          .summary = "Copy the server's data, while it runs, into one file",
          .operand = {.name = "FILE", .help = "The .tar.gz to write: a path, or like s3://bucket/key"},
          .flags = std::move(flags),
          .examples =
              "  fleetlens backup /fsx/admin/fleetlens.tar.gz\n"
              "  fleetlens backup s3://my-bucket/before-upgrade.tar.gz --data /srv/fleetlens --ledger-only",
          .run = RunBackup};
}

CommandSpec RestoreCommand() {
  return {.name = "restore",
          .summary = "Check a backup, and put it into a data folder that has no ledger",
          .operand = {.name = "FILE", .help = "A backup, or the folder of --backup-to with a final slash"},
          .flags = WithFolderFlags({"json", "", "Print JSON"}),
          .examples =
              "  fleetlens restore /fsx/admin/fleetlens.tar.gz\n"
              "  fleetlens restore s3://my-bucket/fleetlens-backup/ --data /srv/fleetlens",
          .run = RunRestore};
}

}  // namespace fleetlens
