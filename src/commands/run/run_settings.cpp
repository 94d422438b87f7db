#include <set>

#include "commands/run/run.hpp"
#include "core/limits.hpp"
#include "process/processor.hpp"
#include "skysharp/core/error.hpp"

namespace skysharp::commands {

void RunSettings::check() const {
  arguments.check(method);
  if (shear && methods::find_method(method).in_groups) {
    throw InputError("--shear needs a method that restores each object by itself, and " + method +
                     " does not");
  }
  const Schema own = process::Columns(/*with_shear=*/true).schema;
  std::set<std::string> seen;
  for (const std::string& name : copy_columns) {
    if (name.empty() || name == "." || name.contains('/') || !seen.insert(name).second) {
      throw InputError("copy-columns: '" + name + "' is repeated, or cannot name a dataset");
    }
    if (own.find(name) != nullptr || name == "field") {
      throw InputError("copy-columns: the output has its own '" + name +
                       "'; write it in capitals to have both");
    }
  }
}

Options RunSettings::options() {
  const Options first{
      {"field-table", &field_table,
       "A text table of fields, whose columns are named as the options above"},
      {"parts",
       &parts,
       "Divide the fields among this many separate jobs, for merge to join",
       {1, 1e6}},
      {"part", &part, "Which of those jobs this is", {1, 1e6}},
      {"output", &output, "The HDF5 file to write"},
      Option{"method", &method, "How to restore"}.one_of(methods::method_names()),
      {"model", &model, "A model from `skysharp train`, in place of the method's own"},
      Option{"precision", &precision,
             "Of the networks' convolutions; auto is bf16 for tikhonet where the CPU has it"}
          .one_of({"auto", "f32", "bf16"}),
  };
  const Options last{
      process::target_fwhm_option(target_fwhm),
      {"stamp-size",
       &stamp_size,
       "The side of the stamps saved from an image",
       {kSmallestStamp, kLargestWindow},
       "pixel"},
      {"save-stamps", &save_stamps, "Save the restored stamps, and not only the table"},
      {"shear", &shear, "Also measure shear, and its response by metacalibration"},
      {"copy-columns", &copy_columns, "Numeric columns of the catalogue to copy to the output"},
      {"mosaic", &mosaic, "A FITS file in which to paint the restored objects too"},
      threads_option(threads),
      Option{"checkpoint-interval",
             &checkpoint_interval,
             "The most work that a kill can lose",
             {0, 1e6},
             "s"}
          .operational(),
      time_limit_option(time_limit),
      Option{"max-failure-rate",
             &max_failure_rate,
             "Stop if more than this share of the objects fail",
             {0, 1}}
          .operational(),
      accept_gaps_option(accept_gaps),
      Option{"dry-run", &dry_run,
             "Check the inputs, estimate the output's size and the time, and write nothing"}
          .operational(),
      overwrite_option(overwrite),
  };
  Options all = field.options();
  for (const Options& more : {first, arguments.options(), last})
    all.insert(all.end(), more.begin(), more.end());
  return all;
}

}  // namespace skysharp::commands
