# KEDA counts running jobs too, and needs the consumer to exist: so one replica always stays.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: graph}
spec:
  scaleTargetRef: {name: graph}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata: {natsServerMonitoringEndpoint: "nats.urbanloom.svc:8222", account: URBANLOOM, stream: JOBS, consumer: graph, lagThreshold: "4"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: optimiser}
spec:
  scaleTargetRef: {name: optimiser}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata: {natsServerMonitoringEndpoint: "nats.urbanloom.svc:8222", account: URBANLOOM, stream: JOBS, consumer: optimiser, lagThreshold: "4"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: mobility}
spec:
  scaleTargetRef: {name: mobility}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata: {natsServerMonitoringEndpoint: "nats.urbanloom.svc:8222", account: URBANLOOM, stream: JOBS, consumer: mobility, lagThreshold: "4"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: surrogate}
spec:
  scaleTargetRef: {name: surrogate}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata: {natsServerMonitoringEndpoint: "nats.urbanloom.svc:8222", account: URBANLOOM, stream: JOBS, consumer: surrogate, lagThreshold: "4"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: thermal}
spec:
  scaleTargetRef: {name: thermal}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata: {natsServerMonitoringEndpoint: "nats.urbanloom.svc:8222", account: URBANLOOM, stream: JOBS, consumer: thermal, lagThreshold: "4"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: landcover}
spec:
  scaleTargetRef: {name: landcover}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata: {natsServerMonitoringEndpoint: "nats.urbanloom.svc:8222", account: URBANLOOM, stream: JOBS, consumer: landcover, lagThreshold: "4"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: air}
spec:
  scaleTargetRef: {name: air}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata: {natsServerMonitoringEndpoint: "nats.urbanloom.svc:8222", account: URBANLOOM, stream: JOBS, consumer: air, lagThreshold: "4"}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: impact}
spec:
  scaleTargetRef: {name: impact}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata: {natsServerMonitoringEndpoint: "nats.urbanloom.svc:8222", account: URBANLOOM, stream: JOBS, consumer: impact, lagThreshold: "4"}
