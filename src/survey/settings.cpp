#include "survey/settings.hpp"

#include "io/location.hpp"

namespace skysharp::survey {

Options FieldSettings::options() {
  return {
      {"image", &image, "A FITS image; image.fits[*] is all of its CCDs"},
      {"stamps", &stamps, "A FITS or npy cube of ready-cut stamps, in place of an image"},
      {"meds", &meds, "A MEDS file, in place of an image"},
      {"noise-stamps", &noise_stamps,
       "For --shear: a second realisation of each stamp's noise, in place of a drawn one"},
      {"weight", &weight, "The image's weight map"},
      Option{"weight-type", &weight_type, "What the weight map holds"}.one_of(
          {"invvar", "variance", "rms", "relative", "none"}),
      {"gain",
       &gain,
       "Electrons for each unit of the image, if no weight map holds the objects' shot noise; 0 "
       "measures that noise",
       {0, 1e30}},
      {"mask", &mask, "The image's flag image"},
      {"mask-bits",
       &mask_bits,
       "The bits of the mask that mean bad, from 0; by default all do",
       {0, 62}},
      {"saturation",
       &saturation,
       "Pixels from this level up are filled; 0 takes the header's SATURATE",
       {0, 1e30}},
      {"segmentation", &segmentation, "The image's segmentation map"},
      {"background", &background, "An image of the sky, to subtract in place of an estimate"},
      Option{"sky", &sky, "Estimate the sky, or declare that there is none"}.one_of(
          {"estimate", "none"}),
      {"sky-cell",
       &sky_cell,
       "The size of the cells in which the sky is estimated",
       {16, 256},
       "pixel"},
      {"catalog", &catalog, "A FITS or text catalogue; without one, objects are detected"},
      {"id-column", &id_column,
       "The catalogue's column of IDs, if it has an unusual name; none numbers the rows"},
      {"x-column", &x_column, "The same for x, where the first pixel's centre is 1"},
      {"y-column", &y_column, "The same for y"},
      {"ra-column", &ra_column, "The same for RA in degrees, to use in place of x"},
      {"dec-column", &dec_column, "The same for Dec"},
      {"select", &select, "The rows to restore, such as \"FLAGS < 4 && SNR_WIN > 10\""},
      {"clip-catalog", &clip_catalog,
       "Leave out the rows that are not on the image, for a catalogue that fields share"},
      {"detect-threshold", &detect_threshold, "The threshold for detection", {0.5, 1000}, "sigma"},
      {"psf", &psf, "A PSFEx model, an image, or a cube of images"},
      {"psf-sampling",
       &psf_sampling,
       "The size of a PSF image's pixels: 0.5 if oversampled twice",
       {0.02, 4},
       "pixel"},
      {"psf-positions", &psf_positions, "A table with the x and y of each image in a PSF cube"},
      {"psf-grid",
       &psf_grid,
       "The PSF is a mosaic of so many images across and down; for a cut-out, then the whole "
       "frame's width and height",
       {1, 1e6}},
      {"psf-offset-x",
       &psf_offset_x,
       "Added to x to give the PSF model's x, for a cut-out",
       {-1e6, 1e6},
       "pixel"},
      {"psf-offset-y", &psf_offset_y, "The same for y", {-1e6, 1e6}, "pixel"},
  };
}

std::vector<Path*> FieldSettings::paths() {
  std::vector<Path*> given;
  for (const Option& option : options()) {
    if (option.path() != nullptr && !option.path()->empty()) given.push_back(option.path());
  }
  return given;
}

std::vector<Path> FieldSettings::files() {
  std::vector<Path> named;
  for (const Path* path : paths()) named.push_back(io::Location::parse(*path).file);
  return named;
}

const Path& FieldSettings::pixels() const {
  if (!stamps.empty()) return stamps;
  return meds.empty() ? image : meds;
}

}  // namespace skysharp::survey
