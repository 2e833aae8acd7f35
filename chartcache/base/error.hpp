#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace io {

// Why something failed, as far as a caller would act differently.
enum class Fault {
  usage,        // The command line is wrong.
  input,        // A file or an answer cannot be understood.
  access,       // Credentials are missing, wrong or not enough.
  connection,   // A server cannot be reached or cannot answer.
  system,       // The local disk, or a program that we need.
  not_found,    // No such chart or version.
  verification, // The bytes are not the ones that were asked for.
  refused,      // A safety check said no.
  busy,         // Another writer is at work.
  failed,       // A change was tried and did not work.
  interrupted,  // A signal asked us to stop.
};

std::string_view name_of(Fault fault);

// Whether a check said no, as opposed to something going wrong.
constexpr bool is_refusal(Fault fault) {
  return fault == Fault::refused || fault == Fault::not_found || fault == Fault::verification;
}

// The one exception type: what() names the thing and the cause, remedy() the next step.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message, std::string remedy = {})
      : std::runtime_error(message), fault_(fault),
        remedy_(std::make_shared<const std::string>(std::move(remedy))) {}

  Fault fault() const { return fault_; }
  const std::string& remedy() const { return *remedy_; }

 private:
  Fault fault_;
  std::shared_ptr<const std::string> remedy_; // Shared, so that a copy cannot throw.
};

// The input may be valid, but it is larger than this program reads.
class TooLarge : public Error {
 public:
  explicit TooLarge(const std::string& message) : Error(Fault::input, message) {}
};

// The message starts with `context`, and `remedy` serves where the error brought none of its own.
// A signal says nothing about the work, and needs no remedy.
Error with_context(const Error& error, const std::string& context, const std::string& remedy);

// Runs `work`, and gives its failure that context.
template <class Work>
decltype(auto) during(const std::string& context, Work&& work, const std::string& remedy = {}) {
  try {
    return std::forward<Work>(work)();
  } catch (const Error& error) {
    throw with_context(error, context, remedy);
  }
}

// The system's words for an errno value.
std::string errno_text(int code);

} // namespace io
