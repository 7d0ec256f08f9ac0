apiVersion: apps/v1
kind: Deployment
metadata:
  name: graph
  labels: {role: service}
spec:
  selector: {matchLabels: {app: graph}}
  template:
    metadata: {labels: {app: graph, role: service}}
    spec:
      initContainers:
        - {name: kernels, image: urbanloom-graph}
      containers:
        - name: server
          image: urbanloom-graph
          args: [serve, graph, --listen, "0.0.0.0:50051"]
          env:
            - {name: URBANLOOM_JOB_MEMORY_MB, value: "1700"}
            - {name: URBANLOOM_QUERY_MEMORY_MB, value: "2000"}
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {memory: 6Gi}
---
apiVersion: v1
kind: Service
metadata: {name: graph}
spec:
  selector: {app: graph}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: graph}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: graph}}
