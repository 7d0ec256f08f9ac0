apiVersion: apps/v1
kind: Deployment
metadata:
  name: mobility
  labels: {role: service}
spec:
  selector: {matchLabels: {app: mobility}}
  template:
    metadata: {labels: {app: mobility, role: service}}
    spec:
      initContainers:
        - {name: kernels, image: urbanloom-mobility}
      containers:
        - name: server
          image: urbanloom-mobility
          args: [serve, mobility, --listen, "0.0.0.0:50051"]
          env:
            - {name: URBANLOOM_JOB_MEMORY_MB, value: "3700"}
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {memory: 8Gi}
---
apiVersion: v1
kind: Service
metadata: {name: mobility}
spec:
  selector: {app: mobility}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: mobility}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: mobility}}
