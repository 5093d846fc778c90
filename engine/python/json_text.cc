#include "json_text.h"

// The same as in json_reader.cc.
#define RAPIDJSON_NAMESPACE mxnet_core_rapidjson
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace mxnet::core::python {
namespace {

namespace rapid = RAPIDJSON_NAMESPACE;

class JsonText {
 public:
  template <typename... Fields>
  JsonText& record(const Fields&... fields) {
    writer_.StartArray();
    (add(fields), ...);
    writer_.EndArray();
    return *this;
  }

  std::string text() const { return buffer_.GetString(); }

 private:
  void add(const std::string& value) {
    writer_.String(value.data(), static_cast<rapid::SizeType>(value.size()));
  }
  void add(Index value) { writer_.Int64(value); }
  void add(double value) { writer_.Double(value); }
  void add(DType type) { writer_.String(name_of(type)); }
  void add(const Description::Port& port) { record(port.name, port.type, port.shape, port.note); }
  void add(const Description::Node& node) { record(node.name, node.op, node.problem); }
  void add(const StepTime& step) { record(step.node, step.operators, step.seconds); }
  void add(const std::pair<std::string, std::string>& entry) { record(entry.first, entry.second); }

  template <typename T>
  void add(const std::optional<T>& value) {
    value ? add(*value) : void(writer_.Null());
  }

  template <typename T>
  void add(const std::vector<T>& values) {
    writer_.StartArray();
    for (const T& value : values) add(value);
    writer_.EndArray();
  }

  rapid::StringBuffer buffer_;
  rapid::Writer<rapid::StringBuffer> writer_{buffer_};
};

}  // namespace

std::string json_of(const Description& all) {
  return JsonText().record(all.inputs, all.outputs, all.parameters, all.nodes).text();
}

std::string json_of(const std::vector<StepTime>& times) { return JsonText().record(times).text(); }

std::string json_of(const std::map<std::string, std::string>& attributes) {
  return JsonText()
      .record(
          std::vector<std::pair<std::string, std::string>>(attributes.begin(), attributes.end()))
      .text();
}

}  // namespace mxnet::core::python
