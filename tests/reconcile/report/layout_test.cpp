#include "reconcile/report/layout.hpp"

#include "tests/support.hpp"

namespace reconcile {
namespace {

TEST(Paragraph, KeepsAFlagWithItsValue) {
  const std::string wide(55, 'x');
  EXPECT_EQ(paragraph("", wide + " add --allow-deletion pvc/data.", "  "),
            wide + " add\n  --allow-deletion pvc/data.\n");
  EXPECT_EQ(paragraph("", wide + " add --allow-downgrade. Then", "  "),
            wide + " add --allow-downgrade.\n  Then\n");
}

TEST(WrappedTable, BreaksNoWordAtEightyColumns) {
  const std::string wide(56, 'x');
  const std::string indent(58, ' ');
  EXPECT_EQ(wrapped_table({{"a", "b (c)"}, {"long", "d"}}), "a     b (c)\nlong  d\n");
  EXPECT_EQ(wrapped_table({{wide, "pending-upgrade for 1h (revision 2)"}}),
            wide + "  pending-upgrade for 1h\n" + indent + "(revision 2)\n");
  EXPECT_EQ(wrapped_table({{wide, "pending-rollback for 14m (revision 2)"}}),
            wide + "\n  pending-rollback for 14m (revision 2)\n");
}

} // namespace

} // namespace reconcile
