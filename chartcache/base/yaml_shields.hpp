#pragma once

#include <string>
#include <string_view>

// Helm's go-yaml takes three spellings that libyaml refuses: `\'` in double quotes, a word that
// ends in a colon in `[a:]` or `{a:}`, and a BOM at the start of a later line. Only the parser
// knows what kind of scalar a place is in. So two noncharacters hide every such place from it,
// and are taken out of the scalars afterwards.
namespace io {

// A text that has those noncharacters itself stays as it is.
std::string with_shields(std::string_view text);

std::string without_shields(std::string_view scalar, bool double_quoted);

} // namespace io
