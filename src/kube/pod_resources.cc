#include "kube/pod_resources.h"

#include <protozero/pbf_reader.hpp>

#include "net/http_client.h"

namespace fleetlens::kube {
namespace {

// Field numbers, from the kubelet's podresources/v1/api.proto.
enum class ProtoField : uint8_t {
  kListedPod = 1,
  kPodName = 1,
  kPodNamespace = 2,
  kPodContainer = 3,
  kContainerName = 1,
  kContainerDevices = 2,
  kContainerClaim = 5,
  kResourceName = 1,
  kDeviceId = 2,
  kClaimedDevice = 4,
  kClaimedDriver = 2,
  kClaimedName = 4,
};

// A byte that says whether the message is compressed, and four with its length, the highest first.
constexpr size_t kGrpcPrefixSize = 5;

// Every value of a field that holds texts or messages. Fields may come in any order, so each gets a pass.
std::vector<std::string_view> ProtoValues(std::string_view message, ProtoField field) {
  std::vector<std::string_view> values;
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader.next(std::to_underlying(field), protozero::pbf_wire_type::length_delimited)) {
    const protozero::data_view value = reader.get_view();
    values.emplace_back(value.data(), value.size());
  }
  return values;
}

std::string ProtoText(std::string_view message, ProtoField field) {
  const std::vector<std::string_view> values = ProtoValues(message, field);
  return values.empty() ? "" : std::string(values.back());
}

void AddGrantsOfContainer(std::string_view container, const ContainerName& holder, DeviceGrants& grants) {
  using enum ProtoField;
  for (const std::string_view devices : ProtoValues(container, kContainerDevices)) {
    const std::string resource = ProtoText(devices, kResourceName);
    for (const std::string_view id : ProtoValues(devices, kDeviceId))
      grants.push_back({holder, resource, std::string(id)});
  }
  for (const std::string_view claim : ProtoValues(container, kContainerClaim)) {
    for (const std::string_view device : ProtoValues(claim, kClaimedDevice))
      grants.push_back({holder, ProtoText(device, kClaimedDriver), ProtoText(device, kClaimedName), true});
  }
}

DeviceGrants GrantsOfListing(std::string_view listing) {
  using enum ProtoField;
  DeviceGrants grants;
  for (const std::string_view pod : ProtoValues(listing, kListedPod)) {
    ContainerName holder{ProtoText(pod, kPodNamespace), ProtoText(pod, kPodName)};
    for (const std::string_view container : ProtoValues(pod, kPodContainer)) {
      holder.container = ProtoText(container, kContainerName);
      AddGrantsOfContainer(container, holder, grants);
    }
  }
  return grants;
}

}  // namespace

Result<DeviceGrants> DecodePodResources(std::string_view body) {
  if (body.size() < kGrpcPrefixSize) return Invalid("the answer has no message");
  if (body.front() != 0) return Invalid("the answer is compressed, which was not asked for");
  size_t size = 0;
  for (const char byte : body.substr(1, kGrpcPrefixSize - 1)) size = size << 8 | static_cast<uint8_t>(byte);
  body.remove_prefix(kGrpcPrefixSize);
  if (body.size() != size) return Invalid("the answer has {} bytes, but announces {}", body.size(), size);
  try {
    return GrantsOfListing(body);
  } catch (const protozero::exception& error) {
    return Invalid("the answer is no list of pod resources: {}", error.what());
  }
}

Result<DeviceGrants> ListPodResources(const std::string& socket, Duration timeout,
                                      const std::stop_token& stop) {
  const HttpRequest request{.method = "POST",
                            .target = "http://localhost/v1.PodResourcesLister/List",
                            .headers = {{"content-type", "application/grpc"}, {"te", "trailers"}},
                            .body = std::string(kGrpcPrefixSize, '\0')};
  ASSIGN_OR_RETURN(const HttpResponse response,
                   HttpClient().Send(request, {.timeout = timeout, .grpc_socket = socket}, stop));
  const std::string_view code = FindValue(response.headers, "grpc-status");
  if (code.empty())
    return Invalid("{} answers with HTTP status {}, but not in gRPC", socket, response.status);
  if (code != "0") {
    const std::string reason = PercentDecode(FindValue(response.headers, "grpc-message")).value_or("");
    return Fail(ErrorCode::kUnavailable, "{} refuses to list pod resources: '{}' (gRPC status {})", socket,
                reason, code);
  }
  Result<DeviceGrants> grants = DecodePodResources(response.body);
  if (!grants) return Wrap(socket, grants.error());
  return grants;
}

}  // namespace fleetlens::kube
