"""Ask for the air pollution at a point, with nothing but gRPC and the generated stubs.

python examples/grpc_client.py 127.0.0.1:50051 demo/air-model/model 31.6337 -28.0437
"""

import sys

import grpc

from urbanloom.v1 import air_pb2, air_pb2_grpc, common_pb2

address, model, lat, lon = sys.argv[1:]
request = air_pb2.AirServicePredictRequest(
    model=common_pb2.Source(file=model),  # A name follows the study's latest model.
    points=[common_pb2.Point(lat=float(lat), lon=float(lon))],
)
with grpc.insecure_channel(address) as channel:
    answer = air_pb2_grpc.AirServiceStub(channel).Predict(request, timeout=120)
print(f"{answer.value[0]:.1f} ({answer.low[0]:.1f} to {answer.high[0]:.1f})")
