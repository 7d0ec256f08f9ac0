apiVersion: apps/v1
kind: Deployment
metadata:
  name: thermal
  labels: {role: service}
spec:
  selector: {matchLabels: {app: thermal}}
  template:
    metadata: {labels: {app: thermal, role: service}}
    spec:
      initContainers:
        - {name: kernels, image: urbanloom-thermal}
      containers:
        - name: server
          image: urbanloom-thermal
          args: [serve, thermal, --listen, "0.0.0.0:50051"]
          env:
            - {name: URBANLOOM_JOB_MEMORY_MB, value: "3700"}
            - {name: URBANLOOM_QUERY_MEMORY_MB, value: "2000"}
          resources:
            requests: {cpu: "2", memory: 10Gi}
            limits: {memory: 10Gi}
---
apiVersion: v1
kind: Service
metadata: {name: thermal}
spec:
  selector: {app: thermal}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: thermal}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: thermal}}
