"""A stand-in for the kubelet's pod-resources API, on the real gRPC and protobuf libraries."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Field = descriptor_pb2.FieldDescriptorProto
SCALARS = {"string": Field.TYPE_STRING, "int64": Field.TYPE_INT64}

# Each field's number and type. A star marks one that repeats.
MESSAGES = {
    "ListPodResourcesRequest": {},
    "ListPodResourcesResponse": {"pod_resources": (1, "*PodResources")},
    "PodResources": {
        "name": (1, "string"),
        "namespace": (2, "string"),
        "containers": (3, "*ContainerResources"),
        "cpu_ids": (4, "*int64"),
    },
    "ContainerResources": {
        "name": (1, "string"),
        "devices": (2, "*ContainerDevices"),
        "cpu_ids": (3, "*int64"),
        "dynamic_resources": (5, "*DynamicResource"),
    },
    "ContainerDevices": {
        "resource_name": (1, "string"),
        "device_ids": (2, "*string"),
        "topology": (3, "TopologyInfo"),
    },
    "TopologyInfo": {"nodes": (1, "*NUMANode")},
    "NUMANode": {"ID": (1, "int64")},
    "DynamicResource": {
        "claim_name": (2, "string"),
        "claim_namespace": (3, "string"),
        "claim_resources": (4, "*ClaimResource"),
    },
    "ClaimResource": {"driver_name": (2, "string"), "pool_name": (3, "string"), "device_name": (4, "string")},
}


def message_classes():
    file = descriptor_pb2.FileDescriptorProto(name="podresources.proto", package="v1", syntax="proto3")
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, (number, written) in fields.items():
            kind = written.removeprefix("*")
            field = message.field.add(name=field_name, number=number)
            field.label = Field.LABEL_OPTIONAL if kind == written else Field.LABEL_REPEATED
            field.type = SCALARS.get(kind, Field.TYPE_MESSAGE)
            if kind not in SCALARS:
                field.type_name = f".v1.{kind}"
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    class_of = getattr(message_factory, "GetMessageClass", None)  # Since protobuf 4.22.
    class_of = class_of or message_factory.MessageFactory(pool).GetPrototype
    return [
        class_of(pool.FindMessageTypeByName(f"v1.ListPodResources{end}")) for end in ("Request", "Response")
    ]


Request, Response = message_classes()


def pod(name, resource=None, *ids, namespace="ml", container="main", claim=None):
    """Its first container has these devices, or a claim on a (driver, device). Its second has neither."""
    first = {"name": container, "cpu_ids": [2, 3]}
    if resource:
        topology = {"nodes": [{"ID": 1}]}
        first["devices"] = [
            {"resource_name": resource, "device_ids": [one], "topology": topology} for one in ids
        ]
    if claim:
        device = {"driver_name": claim[0], "pool_name": "node", "device_name": claim[1]}
        first["dynamic_resources"] = [
            {"claim_name": name, "claim_namespace": namespace, "claim_resources": [device]}
        ]
    return {"name": name, "namespace": namespace, "containers": [first, {"name": "sidecar"}]}


class FakeKubelet:
    """Lists `pods`. With a `refusal` it fails with that text, and while `awake` is clear it hangs."""

    def __init__(self, socket):
        self.socket = socket
        self.pods = []
        self.refusal = None
        self.awake = threading.Event()
        self.awake.set()
        self.requests = 0
        self.server = None

    def list(self, _request, context):
        self.requests += 1
        self.awake.wait()
        if self.refusal:
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, self.refusal)
        return Response(pod_resources=self.pods)

    def start(self):
        method = grpc.unary_unary_rpc_method_handler(
            self.list, Request.FromString, Response.SerializeToString
        )
        service = grpc.method_handlers_generic_handler("v1.PodResourcesLister", {"List": method})
        self.server = grpc.server(ThreadPoolExecutor(4), [service])
        self.server.add_insecure_port(f"unix:{self.socket}")
        self.server.start()

    def stop(self):
        """The next start makes a new socket, as a kubelet's does."""
        self.awake.set()
        if self.server:
            self.server.stop(0).wait()
        self.server = None
        self.socket.unlink(missing_ok=True)
