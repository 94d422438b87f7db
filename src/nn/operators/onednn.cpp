// Dense convolutions on oneDNN. This is the one file that knows how its versions differ.

#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>

#include <oneapi/dnnl/dnnl.hpp>

#include "nn/operators/operator.hpp"

namespace skysharp::nn {
namespace {

using Description = dnnl::memory::desc;
using Layout = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;
using Arguments = std::unordered_map<int, dnnl::memory>;

const dnnl::engine& cpu() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

/// Version 3 takes a primitive's arguments directly; version 2 wraps them in a `desc`.
template <class Primitive, class... Shape, class... Hint>
Primitive::primitive_desc describe(const std::tuple<Shape...>& shape,
                                   const dnnl::primitive_attr& attributes, const Hint&... hint) {
  return std::apply(
      [&](const auto&... arguments) -> Primitive::primitive_desc {
#if DNNL_VERSION_MAJOR >= 3
        return {cpu(), arguments..., hint..., attributes};
#else
        return {typename Primitive::desc(arguments...), attributes, cpu(), hint...};
#endif
      },
      shape);
}

dnnl::primitive_attr attributes(bool relu) {
  dnnl::post_ops steps;
#if DNNL_VERSION_MAJOR >= 3
  if (relu) steps.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
#else
  if (relu) steps.append_eltwise(1, dnnl::algorithm::eltwise_relu, 0, 0);
#endif
  dnnl::primitive_attr result;
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  result.set_post_ops(steps);
  return result;
}

dnnl::memory view(const Description& description, const float* data) {
  return {description, cpu(), const_cast<float*>(data)};
}

dnnl::memory view(const Description& description, Buffer& buffer) {
  buffer.resize(static_cast<std::ptrdiff_t>(description.get_size() / sizeof(float)) + 1);
  return view(description, buffer.data());
}

class DirectConvolution final : public Operator {
 public:
  using Operator::Operator;

  void load() override { packed_.clear(); }

  void forward() override {
    // oneDNN would fill a vector with 15 idle output channels.
    if (output_.channels == 1 && layer_.kernel == 1 && input_.channels % kGroup == 0) {
      return kernels().project({input_.values, input_.channels}, parameter(layer_.weights),
                               input_.channels, *parameter(layer_.bias), output_.values,
                               output_.pixels());
    }
    const Plan& plan = current_plan();
    const dnnl::memory kernel = packed(plan.forward.description.weights_desc());
    const dnnl::memory source =
        view(image(input_, operand_type()), operand(input_.value(0), input_.size()));
    Arguments arguments{{DNNL_ARG_SRC, source},
                        {DNNL_ARG_WEIGHTS, kernel},
                        {DNNL_ARG_DST, view(image(output_, Type::f32), output_.value(0))}};
    if (layer_.bias.size() > 0) arguments[DNNL_ARG_BIAS] = view(bias(), parameter(layer_.bias));
    execute(plan.forward, std::move(arguments));
  }

  void backward() override {
    backward_through_epilogue();
    Plan& plan = current_plan();
    if (!plan.weight_gradient) plan_backward(plan);
    const dnnl::memory result_gradient = view(image(output_, Type::f32), output_.gradient(0));
    Buffer& result = workspace_.scratch[0];

    const dnnl::memory packed_gradient =
        view(plan.weight_gradient->description.diff_weights_desc(), workspace_.scratch[1]);
    execute(*plan.weight_gradient, {{DNNL_ARG_SRC, view(image(input_, Type::f32), input_.value(0))},
                                    {DNNL_ARG_DIFF_DST, result_gradient},
                                    {DNNL_ARG_DIFF_WEIGHTS, packed_gradient}});
    convert(packed_gradient, view(weights(Type::f32, Layout::hwio), result));
    kernels().add(result.data(), gradient(layer_.weights),
                  static_cast<std::ptrdiff_t>(layer_.weights.size()));

    if (!plan.input_gradient) return;
    execute(*plan.input_gradient,
            {{DNNL_ARG_DIFF_DST, result_gradient},
             {DNNL_ARG_WEIGHTS, packed(plan.input_gradient->description.weights_desc())},
             {DNNL_ARG_DIFF_SRC, view(image(input_, Type::f32), result)}});
    kernels().add(result.data(), input_.gradient(0), input_.size());
  }

 private:
  template <class Primitive>
  struct Step {
    explicit Step(const Primitive::primitive_desc& what) : description(what), primitive(what) {}
    Primitive::primitive_desc description;
    Primitive primitive;
  };

  struct Plan {
    Step<dnnl::convolution_forward> forward;
    std::optional<Step<dnnl::convolution_backward_weights>> weight_gradient{};
    std::optional<Step<dnnl::convolution_backward_data>> input_gradient{};
  };

  [[nodiscard]] Type operand_type() const {
    return workspace_.precision == Precision::bf16 && native_ ? Type::bf16 : Type::f32;
  }

  /// The values at the engine's precision, as `operand_type`. Valid until the next call.
  const float* operand(const float* values, std::ptrdiff_t count) {
    if (workspace_.precision == Precision::f32) return values;
    Buffer& narrow = workspace_.scratch[0];
    narrow.resize(count / 2 + 1);
    auto* const halves = reinterpret_cast<std::uint16_t*>(narrow.data());
    kernels().narrow(values, halves, count);
    if (native_) return narrow.data();
    workspace_.scratch[1].resize(count);
    kernels().widen(halves, workspace_.scratch[1].data(), count);
    return workspace_.scratch[1].data();
  }

  static Description image(const Tensor& tensor, Type type) {
    const auto [images, rows, cols] = tensor.extent;
    return {{images, tensor.channels, rows, cols}, type, Layout::nhwc};
  }
  [[nodiscard]] Description weights(Type type, Layout layout) const {
    return {{output_.channels, input_.channels, layer_.kernel, layer_.kernel}, type, layout};
  }
  [[nodiscard]] Description bias() const {
    return layer_.bias.size() > 0 ? Description({output_.channels}, Type::f32, Layout::x)
                                  : Description();
  }
  /// The output, the strides, and the padding on either side.
  [[nodiscard]] auto geometry() const {
    const dnnl::memory::dims padding(2, layer_.kernel / 2);
    return std::tuple(image(output_, Type::f32), dnnl::memory::dims{1, 1}, padding, padding);
  }

  Plan& current_plan() {
    if (const auto found = plans_.find(input_.extent); found != plans_.end()) return found->second;
    const Type type = operand_type();
    const auto shape = std::tuple_cat(
        std::tuple(dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
                   image(input_, type), weights(type, Layout::any), bias()),
        geometry());
    const Step<dnnl::convolution_forward> step(
        describe<dnnl::convolution_forward>(shape, attributes(layer_.relu)));
    return plans_.emplace(input_.extent, Plan{step}).first->second;
  }

  void plan_backward(Plan& plan) const {
    const auto shape =
        std::tuple_cat(std::tuple(dnnl::algorithm::convolution_direct, image(input_, Type::f32),
                                  weights(Type::f32, Layout::any)),
                       geometry());
    const auto hint = describe<dnnl::convolution_forward>(
        std::tuple_cat(std::tuple(dnnl::prop_kind::forward_training), shape), attributes(false));
    plan.weight_gradient.emplace(
        describe<dnnl::convolution_backward_weights>(shape, attributes(false), hint));
    if (layer_.inputs.front().tensor == 0) return;
    plan.input_gradient.emplace(
        describe<dnnl::convolution_backward_data>(shape, attributes(false), hint));
  }

  /// The weights in the type and layout that a primitive asks for.
  dnnl::memory packed(const Description& wanted) {
    for (const auto& [description, memory] : packed_) {
      if (description == wanted) return memory;
    }
    const dnnl::memory plain = view(
        weights(operand_type(), Layout::hwio),
        operand(parameter(layer_.weights), static_cast<std::ptrdiff_t>(layer_.weights.size())));
    return packed_.emplace_back(wanted, convert(plain, {wanted, cpu()})).second;
  }

  dnnl::memory convert(dnnl::memory from, dnnl::memory to) {
    dnnl::reorder(from, to).execute(stream_, from, to);
    return to;
  }

  template <class Primitive>
  void execute(const Step<Primitive>& step, Arguments arguments) {
    arguments[DNNL_ARG_SCRATCHPAD] =
        view(step.description.scratchpad_desc(), workspace_.scratch[2]);
    step.primitive.execute(stream_, arguments);
  }

  bool native_ = cpu_has_bf16();
  dnnl::stream stream_{cpu()};
  std::map<Extent, Plan> plans_;
  std::vector<std::pair<Description, dnnl::memory>> packed_;
};

}  // namespace

bool cpu_has_bf16() {
  const auto wanted = static_cast<unsigned>(dnnl::cpu_isa::avx512_core_bf16);
  const auto present = static_cast<unsigned>(dnnl::get_effective_cpu_isa());
  return (present & wanted) == wanted;
}

std::unique_ptr<Operator> make_direct_convolution(const Layer& layer, Workspace& workspace) {
  return std::make_unique<DirectConvolution>(layer, workspace);
}

}  // namespace skysharp::nn
