apiVersion: apps/v1
kind: Deployment
metadata:
  name: optimiser
  labels: {role: service}
spec:
  selector: {matchLabels: {app: optimiser}}
  template:
    metadata: {labels: {app: optimiser, role: service}}
    spec:
      initContainers:
        - {name: kernels, image: urbanloom-optimiser}
      containers:
        - name: server
          image: urbanloom-optimiser
          args: [serve, optimiser, --listen, "0.0.0.0:50051"]
          env:
            - {name: URBANLOOM_JOB_MEMORY_MB, value: "1700"}
            - {name: URBANLOOM_QUERY_MEMORY_MB, value: "2000"}
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {memory: 6Gi}
---
apiVersion: v1
kind: Service
metadata: {name: optimiser}
spec:
  selector: {app: optimiser}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: optimiser}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: optimiser}}
