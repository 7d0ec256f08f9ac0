apiVersion: apps/v1
kind: Deployment
metadata:
  name: surrogate
  labels: {role: service}
spec:
  selector: {matchLabels: {app: surrogate}}
  template:
    metadata: {labels: {app: surrogate, role: service}}
    spec:
      initContainers:
        - {name: kernels, image: urbanloom-surrogate}
      containers:
        - name: server
          image: urbanloom-surrogate
          args: [serve, surrogate, --listen, "0.0.0.0:50051"]
          env:
            - {name: URBANLOOM_JOB_MEMORY_MB, value: "1700"}
            - {name: URBANLOOM_QUERY_MEMORY_MB, value: "2000"}
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {memory: 6Gi}
---
apiVersion: v1
kind: Service
metadata: {name: surrogate}
spec:
  selector: {app: surrogate}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: surrogate}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: surrogate}}
