apiVersion: apps/v1
kind: Deployment
metadata:
  name: air
  labels: {role: service}
spec:
  selector: {matchLabels: {app: air}}
  template:
    metadata: {labels: {app: air, role: service}}
    spec:
      initContainers:
        - {name: kernels, image: urbanloom-air}
      containers:
        - name: server
          image: urbanloom-air
          args: [serve, air, --listen, "0.0.0.0:50051"]
          env:
            - {name: URBANLOOM_JOB_MEMORY_MB, value: "1700"}
            - {name: URBANLOOM_QUERY_MEMORY_MB, value: "2000"}
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {memory: 6Gi}
---
apiVersion: v1
kind: Service
metadata: {name: air}
spec:
  selector: {app: air}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: air}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: air}}
