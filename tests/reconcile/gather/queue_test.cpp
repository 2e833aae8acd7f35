#include "reconcile/gather/queue.hpp"

#include "tests/support.hpp"

namespace reconcile {
namespace {

using std::chrono::minutes;

TEST(QueueDeadline, TheDefaultOutlastsAWaitThatWeAnnounce) {
  QueueDeadline deadline(std::nullopt);
  deadline.note_announced(minutes(16));
  EXPECT_EQ(deadline.end(), minutes(30));
  deadline.note_announced(minutes(31));
  EXPECT_EQ(deadline.end(), minutes(32));
  deadline.note_progress(minutes(20));
  EXPECT_EQ(deadline.end(), minutes(50));
}

TEST(QueueDeadline, AGivenOneStays) {
  QueueDeadline deadline(minutes(1));
  deadline.note_announced(minutes(31));
  deadline.note_progress(minutes(20));
  EXPECT_EQ(deadline.end(), minutes(1));
}

} // namespace
} // namespace reconcile
