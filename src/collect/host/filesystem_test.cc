#include <condition_variable>
#include <mutex>
#include <thread>

#include "collect/host/host.h"
#include "collect/testing.h"

namespace fleetlens {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// Stands in for statfs. Threads that are stuck in it outlive the collector, so they share it.
class FakeMounts {
 public:
  Result<MountUsage> Stat(const std::string& path) {
    std::unique_lock lock(mutex_);
    const int call = ++calls_[path];
    changed_.wait(lock, [&] { return !path.contains("dead") || call <= released_; });
    if (path.contains("stale")) return Fail(ErrorCode::kFailed, "stale handle");
    if (path.contains("private")) return Fail(ErrorCode::kDenied, "denied");
    return MountUsage{.size_bytes = 100,
                      .free_bytes = 30,
                      .available_bytes = 20,
                      .files = 9,
                      .free_files = 4,
                      .read_only = path.starts_with("/host/")};
  }

  // Lets the first `calls` of each dead mount return.
  void Release(int calls) {
    const std::lock_guard lock(mutex_);
    released_ = calls;
    changed_.notify_all();
  }

  int Calls(const std::string& path) {
    const std::lock_guard lock(mutex_);
    return calls_[path];
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, int> calls_;
  int released_ = 0;
};

std::string Line(std::string_view point, std::string_view type = "nfs", std::string_view device = "s:/x") {
  return fmt::format("1 0 0:1 / {} rw,relatime shared:1 - {} {} rw\n", point, type, device);
}

std::string Nfs(std::string_view metric, std::string_view point) {
  return fmt::format("node_filesystem_{}{{device=s:/x,fstype=nfs,mountpoint={}}}", metric, point);
}

class Filesystem : public testing::Test {
 protected:
  ~Filesystem() override {
    collector_.reset();  // It must not wait for the threads that are stuck.
    mounts_->Release(1000);
  }

  void Start(const std::string& table, MountProber::Options options = {.patience = 1min, .budget = 1min}) {
    folder_.Write("proc/self/mountinfo", table);
    options.stat = [mounts = mounts_](const std::string& path) { return mounts->Stat(path); };
    collector_ = MakeFilesystemCollectorWith(roots_, buffer_, options);
  }

  Collected Collect(double seconds = 0) { return CollectFrom(*collector_, At(seconds)); }

  // On a busy machine a healthy mount can miss a short deadline too, so tests ask until things settle.
  Collected CollectUntil(const std::string& series, double value) {
    for (int tries = 0; tries < 3000; ++tries, std::this_thread::sleep_for(10ms)) {
      if (Collected got = Collect(); got[series] == value) return got;
    }
    ADD_FAILURE() << series << " never became " << value;
    return {};
  }

  TempFolder folder_;
  Roots roots_ = RootsIn(folder_);
  ReadBuffer buffer_;
  std::shared_ptr<FakeMounts> mounts_ = std::make_shared<FakeMounts>();
  std::unique_ptr<Collector> collector_;
};

TEST_F(Filesystem, GivesEachRealMountOnce) {
  Start(Line("/a\\040b") + Line("/a\\040b") + Line("/proc") + Line("/sys/x") + Line("/var/lib/docker/x") +
        Line("/o", "overlay"));
  const Collected got = Collect();
  EXPECT_TRUE(got.status);
  EXPECT_EQ(got.samples, (Samples{{Nfs("device_error", "/a b"), 0},
                                  {Nfs("readonly", "/a b"), 0},
                                  {Nfs("size_bytes", "/a b"), 100},
                                  {Nfs("free_bytes", "/a b"), 30},
                                  {Nfs("avail_bytes", "/a b"), 20},
                                  {Nfs("files", "/a b"), 9},
                                  {Nfs("files_free", "/a b"), 4}}));
}

TEST_F(Filesystem, LeavesOutTheMountsOfPods) {
  Start(Line("/var/lib/kubelet") +
        Line("/var/lib/kubelet/pods/1/volumes/kubernetes.io~projected/kube-api-access-x", "tmpfs") +
        Line("/opt/sagemaker/kubelet/pods/1/volumes/kubernetes.io~csi/fsx/mount", "lustre") +
        Line("/var/lib/kubelet/pods/1/volume-subpaths/config/main/0", "xfs") +
        Line("/var/lib/kubelet/plugins/kubernetes.io/csi/ebs.csi.aws.com/9f/globalmount", "ext4") +
        Line("/run/containerd/io.containerd.grpc.v1.cri/sandboxes/4c/shm", "tmpfs") +
        Line("/run/nvidia/driver/etc/hosts", "xfs"));
  const Collected got = Collect();
  EXPECT_EQ(got[Nfs("size_bytes", "/var/lib/kubelet")], 100);
  EXPECT_EQ(got.samples.size(), 7);
}

TEST_F(Filesystem, LooksBelowTheRootWhichMayBeReadOnlyToUsAlone) {
  roots_.rootfs = "/host/";
  Start(Line("/host/a") + "1 0 0:1 / /hostel ro - nfs s:/x rw\n");
  const Collected got = Collect();
  EXPECT_EQ(got[Nfs("readonly", "/a")], 0);
  EXPECT_EQ(got[Nfs("readonly", "/hostel")], 1);
  EXPECT_EQ(mounts_->Calls("/host/a"), 1);
  EXPECT_EQ(mounts_->Calls("/host/hostel"), 1);
}

TEST_F(Filesystem, ABadTableCostsOnlyItsBadLines) {
  Start("1 0 garbled\n" + Line("/a") + "1 0 0:1 / /b rw - nfs s:/x r");
  const Collected got = Collect();
  EXPECT_THAT(ErrorOf(got.status), HasSubstr("line 1"));
  EXPECT_EQ(got.samples.size(), 7);
  folder_.Write("proc/self/mountinfo", "");
  EXPECT_THAT(ErrorOf(Collect(60).status), HasSubstr("is empty"));
  folder_.Remove("proc/self/mountinfo");
  const Collected missing = Collect(120);
  EXPECT_TRUE(!missing.status && missing.status.error().code == ErrorCode::kNotFound);
  EXPECT_THAT(missing.samples, IsEmpty());
}

TEST_F(Filesystem, AnErrorMarksTheMount) {
  Start(Line("/private"));
  EXPECT_TRUE(Collect().status);
  Start(Line("/private") + Line("/stale"));
  const Collected got = Collect();
  EXPECT_EQ(ErrorOf(got.status), "stale handle");
  EXPECT_EQ(got.samples, (Samples{{Nfs("device_error", "/private"), 1}, {Nfs("device_error", "/stale"), 1}}));
}

TEST_F(Filesystem, ADeadMountIsAskedOnceAndCostsNoOther) {
  Start(Line("/dead") + Line("/dead", "lustre") + Line("/a"), {.patience = 20ms, .budget = 1min});
  for (int i = 0; i < 5; ++i) {
    const Collected got = CollectUntil(Nfs("size_bytes", "/a"), 100);
    EXPECT_THAT(ErrorOf(got.status), HasSubstr("/dead does not answer"));
    EXPECT_EQ(got[Nfs("device_error", "/dead")], 1);
    EXPECT_EQ(got.samples.size(), 7 + 2);
  }
  EXPECT_LE(mounts_->Calls("/dead"), 1);

  mounts_->Release(1000);
  EXPECT_EQ(CollectUntil(Nfs("device_error", "/dead"), 0)[Nfs("size_bytes", "/dead")], 100);
}

TEST_F(Filesystem, ALocalDiskBelowADeadMountStallsNothing) {
  Start(Line("/dead") + Line("/dead/scratch", "ext4", "/dev/sdb"), {.patience = 20ms, .budget = 1min});
  EXPECT_EQ(Collect()["node_filesystem_device_error{device=/dev/sdb,fstype=ext4,mountpoint=/dead/scratch}"],
            1);
}

TEST_F(Filesystem, ASlowMountGivesItsLateAnswerOnce) {
  Start(Line("/dead"), {.patience = 20ms, .budget = 1min});
  EXPECT_EQ(Collect()[Nfs("device_error", "/dead")], 1);
  mounts_->Release(1);
  CollectUntil(Nfs("size_bytes", "/dead"), 100);
  EXPECT_EQ(Collect()[Nfs("device_error", "/dead")], 1);
}

TEST_F(Filesystem, StuckThreadsAreBoundedAndLocalDisksStillMeasured) {
  Start(Line("/dead1") + Line("/dead2") + Line("/dead3") + Line("/", "ext4", "/dev/sda"),
        {.patience = 20ms, .budget = 1min, .most_stuck = 2});
  const Collected got = CollectUntil("node_filesystem_files{device=/dev/sda,fstype=ext4,mountpoint=/}", 9);
  EXPECT_EQ(got[Nfs("device_error", "/dead2")], 1);
  EXPECT_EQ(got[Nfs("device_error", "/dead3")], std::nullopt);
  EXPECT_EQ(mounts_->Calls("/dead3"), 0);
}

TEST_F(Filesystem, WhatTheBudgetLeftOutIsAskedNextTime) {
  Start(Line("/dead") + Line("/a"), {.patience = 1h, .budget = 20ms});
  EXPECT_EQ(Collect()[Nfs("device_error", "/a")], std::nullopt);
  EXPECT_EQ(CollectUntil(Nfs("size_bytes", "/a"), 100)[Nfs("device_error", "/dead")], 1);
}

}  // namespace
}  // namespace fleetlens
