#include "commands/run/output/journal.hpp"

#include "io/files.hpp"
#include "parallel/packing.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {
namespace {

template <class Value>
void store(io::Hdf5File& file, const std::string& name, const Value& value) {
  const std::string bytes = parallel::pack(value);
  file.create(name, Type::byte, {std::ssize(bytes)});
  file.write_rows(name, Type::byte, 0, std::ssize(bytes), bytes.data());
  file.set_attribute(name, "checksum", static_cast<std::int64_t>(checksum(bytes)));
}

template <class Value>
Value load(io::Hdf5File& file, const std::string& name) {
  std::string bytes(file.length(name), '\0');
  file.read_rows(name, Type::byte, 0, std::ssize(bytes), bytes.data());
  if (file.integer_attribute(name, "checksum") != static_cast<std::int64_t>(checksum(bytes)))
    throw InputError(file.path(), "is damaged; to start again, give --overwrite");
  return parallel::unpack<Value>(std::move(bytes));
}

}  // namespace

Journal Journal::read(const results::WorkFolder& folder, const Fingerprint& fingerprint) {
  io::Hdf5File file(folder.journal(), io::Hdf5File::Mode::read);
  fingerprint.require_same(file.get_text("fingerprint"), folder.path());
  return load<Journal>(file, "state");
}

void Journal::write(const results::WorkFolder& folder, const Fingerprint& fingerprint) const {
  io::write_whole(folder.journal(), [&](const Path& temporary) {
    io::Hdf5File file(temporary, io::Hdf5File::Mode::create);
    file.put_text("fingerprint", fingerprint.text());
    store(file, "state", *this);
    file.close();
  });
}

void write_plan(io::Hdf5File& staging, const Plan& plan) { store(staging, "plan", plan); }

EarlierWork read_unfinished(const results::WorkFolder& folder, const Fingerprint& fingerprint) {
  const Journal journal = Journal::read(folder, fingerprint);
  io::Hdf5File staging(folder.rows(), io::Hdf5File::Mode::read);
  EarlierWork work{folder.path(), load<Plan>(staging, "plan"), {}};
  for (std::int32_t index = 0; const Plan::Field& field : work.plan.fields) {
    const auto units = std::span(journal.units).subspan(field.first_unit, field.partition.units());
    work.states.push_back(
        {.has_results = field.origin != Plan::Origin::fresh ||
                        (field.error.empty() && std::ranges::contains(units, Journal::State::done)),
         .has_gap = journal.errors.contains(index++) || !field.error.empty()});
  }
  return work;
}

}  // namespace skysharp::commands
