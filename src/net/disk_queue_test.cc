#include "net/disk_queue.h"

#include <rapidcheck.h>
#include <sys/resource.h>

#include <csignal>

#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;

std::optional<std::string> FrontOf(DiskQueue& queue) {
  const std::vector<std::string> records = queue.Oldest(0);
  return records.empty() ? std::nullopt : std::optional(records.front());
}

std::vector<std::string> Drain(DiskQueue& queue) {
  std::vector<std::string> records;
  for (auto record = FrontOf(queue); record; record = FrontOf(queue)) {
    records.push_back(*record);
    queue.Pop();
  }
  return records;
}

std::string Numbered(int number) { return fmt::format("{:0100}", number); }

// Each file takes two Numbered records, and no third.
Status PushOnTightDisk(DiskQueue& queue, std::string record) {
  (void)std::signal(SIGXFSZ, SIG_IGN);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{300, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tight);
  Status pushed = queue.Push(std::move(record));
  setrlimit(RLIMIT_FSIZE, &usual);
  return pushed;
}

TEST(DiskQueue, StaysInMemoryWhileItsReaderKeepsUp) {
  const TempFolder folder;
  DiskQueue queue = Must(DiskQueue::Open(folder.path(), {}));
  Must(queue.Push("a"));
  EXPECT_THAT(Must(ListRecordFiles(folder.path())), ElementsAre());
  EXPECT_THAT(Drain(queue), ElementsAre("a"));
  EXPECT_EQ(DiskQueue::Open(folder.path(), {}).error().code, ErrorCode::kInUse);
}

TEST(DiskQueue, BehavesAsAQueueThroughSpillsAndRestarts) {
  EXPECT_TRUE(rc::check([](const std::vector<uint8_t>& steps) {
    const TempFolder folder;
    const DiskQueue::Limits limits{.memory_bytes = 250, .disk_bytes = 16000};
    std::optional<DiskQueue> queue = Must(DiskQueue::Open(folder.path(), limits));
    int pushed = 0;
    int popped = 0;
    for (const uint8_t step : steps) {
      if (step % 16 < 9) {
        Must(queue->Push(Numbered(pushed++)));
      } else if (step % 16 == 9) {
        Must(queue->Save());
        queue.reset();
        queue = Must(DiskQueue::Open(folder.path(), limits));
      } else if (const auto front = FrontOf(*queue)) {
        RC_ASSERT(*front == Numbered(popped++));
        if (step % 2 == 0) Must(queue->Spill());  // As a push may, while the front is being sent.
        queue->Pop();
      }
    }
    for (const std::string& record : Drain(*queue)) RC_ASSERT(record == Numbered(popped++));
    RC_ASSERT(popped == pushed);
    RC_ASSERT(queue->bytes() == 0);
  }));
}

TEST(DiskQueue, DropsTheOldestAtItsBound) {
  const TempFolder folder;
  DiskQueue queue = Must(DiskQueue::Open(folder.path(), {.memory_bytes = 0, .disk_bytes = 4000}));
  Must(queue.Push(Numbered(0)));
  ASSERT_EQ(FrontOf(queue), Numbered(0));
  for (int i = 1; i < 100; ++i) Must(queue.Push(Numbered(i)));
  EXPECT_LE(queue.bytes(), 4000);
  EXPECT_GT(queue.dropped_bytes(), 6000);

  const int64_t bytes = queue.bytes();
  queue.Pop();  // Its record is gone, so it must not take another.
  EXPECT_EQ(queue.bytes(), bytes);
  const std::vector<std::string> rest = Drain(queue);
  EXPECT_EQ(rest.front(), Numbered(100 - static_cast<int>(rest.size())));
  EXPECT_EQ(rest.back(), Numbered(99));
}

TEST(DiskQueue, GivesSeveralAtOnceAndRemovesOnlyThose) {
  const TempFolder folder;
  DiskQueue queue = Must(DiskQueue::Open(folder.path(), {.disk_bytes = 1000}));
  for (int i = 0; i < 4; ++i) Must(queue.Push(Numbered(i)));
  EXPECT_THAT(queue.Oldest(250), ElementsAre(Numbered(0), Numbered(1), Numbered(2)));
  Must(queue.Spill());
  Must(queue.Push(Numbered(4)));
  queue.Pop();
  EXPECT_THAT(Drain(queue), ElementsAre(Numbered(3), Numbered(4)));
}

TEST(DiskQueue, CanRefuseInPlaceOfDropping) {
  const TempFolder folder;
  size_t taken = 0;
  {
    DiskQueue queue = Must(DiskQueue::Open(folder.path(), {.disk_bytes = 1000}));
    while (queue.PushToDisk(Numbered(static_cast<int>(taken)))) ++taken;
  }
  DiskQueue queue = Must(DiskQueue::Open(folder.path(), {}));
  const std::vector<std::string> records = Drain(queue);
  EXPECT_GT(taken, 5);
  ASSERT_EQ(records.size(), taken);
  EXPECT_EQ(records.front(), Numbered(0));
}

TEST(DiskQueue, SkipsARecordThatACrashCut) {
  const TempFolder folder;
  {
    DiskQueue queue = Must(DiskQueue::Open(folder.path(), {.memory_bytes = 0}));
    for (const char* record : {"whole", "cut"}) Must(queue.Push(record));
  }
  const std::string content = Must(ReadFile(RecordFilePath(folder.path(), 1)));
  folder.Write(BaseName(RecordFilePath(folder.path(), 1)), content.substr(0, content.size() - 1));
  DiskQueue queue = Must(DiskQueue::Open(folder.path(), {}));
  Must(queue.Push("new"));
  EXPECT_THAT(Drain(queue), ElementsAre("whole", "new"));
}

TEST(DiskQueue, TakesItsFolderOnceThatCanBeMade) {
  const TempFolder folder;
  Must(WriteFileAtomically(folder.Path("data"), "in the way", 0600));
  {
    DiskQueue queue = DiskQueue::Deferred(folder.Path("data/queue"), {});
    Must(queue.Push("first"));
    EXPECT_FALSE(queue.Spill());
    Must(RemoveFile(folder.Path("data")));
    Must(queue.Push("second"));
    Must(queue.Save());
  }
  DiskQueue next = Must(DiskQueue::Open(folder.Path("data/queue"), {}));
  EXPECT_THAT(Drain(next), ElementsAre("first", "second"));
}

TEST(DiskQueue, KeepsOrderWhileTheDiskRefusesWrites) {
  const TempFolder folder;
  DiskQueue queue = Must(DiskQueue::Open(folder.path(), {.memory_bytes = 150}));
  for (int i = 0; i < 2; ++i) Must(queue.Push(Numbered(i)));
  EXPECT_FALSE(PushOnTightDisk(queue, Numbered(2)));
  Must(queue.Push(Numbered(3)));
  EXPECT_THAT(Drain(queue), ElementsAre(Numbered(0), Numbered(1), Numbered(2), Numbered(3)));
}

TEST(DiskQueue, RemovesNoOthersForGivenRecordsThatAFullDiskHasCost) {
  const TempFolder folder;
  DiskQueue queue = Must(DiskQueue::Open(folder.path(), {.memory_bytes = 450}));
  for (int i = 0; i < 4; ++i) Must(queue.Push(Numbered(i)));
  ASSERT_EQ(queue.Oldest(1000).size(), 4);
  const std::string large(400, 'x');
  EXPECT_FALSE(PushOnTightDisk(queue, large));  // Two are spilled, and two dropped.
  EXPECT_FALSE(PushOnTightDisk(queue, "last"));
  EXPECT_EQ(queue.dropped_bytes(), 200);
  queue.Pop();
  EXPECT_THAT(Drain(queue), ElementsAre(large, "last"));
}

}  // namespace
}  // namespace fleetlens
