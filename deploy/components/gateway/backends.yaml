# A policy for each Service, since a controller may read only a policy's first target.
# All services show the same certificate, so one of its names serves for all.
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: catalog}
spec:
  targetRefs: [{group: "", kind: Service, name: catalog}]
  validation:
    hostname: catalog.urbanloom.svc
    caCertificateRefs: [{group: "", kind: ConfigMap, name: urbanloom-ca}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: graph}
spec:
  targetRefs: [{group: "", kind: Service, name: graph}]
  validation:
    hostname: catalog.urbanloom.svc
    caCertificateRefs: [{group: "", kind: ConfigMap, name: urbanloom-ca}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: optimiser}
spec:
  targetRefs: [{group: "", kind: Service, name: optimiser}]
  validation:
    hostname: catalog.urbanloom.svc
    caCertificateRefs: [{group: "", kind: ConfigMap, name: urbanloom-ca}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: mobility}
spec:
  targetRefs: [{group: "", kind: Service, name: mobility}]
  validation:
    hostname: catalog.urbanloom.svc
    caCertificateRefs: [{group: "", kind: ConfigMap, name: urbanloom-ca}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: surrogate}
spec:
  targetRefs: [{group: "", kind: Service, name: surrogate}]
  validation:
    hostname: catalog.urbanloom.svc
    caCertificateRefs: [{group: "", kind: ConfigMap, name: urbanloom-ca}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: thermal}
spec:
  targetRefs: [{group: "", kind: Service, name: thermal}]
  validation:
    hostname: catalog.urbanloom.svc
    caCertificateRefs: [{group: "", kind: ConfigMap, name: urbanloom-ca}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: landcover}
spec:
  targetRefs: [{group: "", kind: Service, name: landcover}]
  validation:
    hostname: catalog.urbanloom.svc
    caCertificateRefs: [{group: "", kind: ConfigMap, name: urbanloom-ca}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: air}
spec:
  targetRefs: [{group: "", kind: Service, name: air}]
  validation:
    hostname: catalog.urbanloom.svc
    caCertificateRefs: [{group: "", kind: ConfigMap, name: urbanloom-ca}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: impact}
spec:
  targetRefs: [{group: "", kind: Service, name: impact}]
  validation:
    hostname: catalog.urbanloom.svc
    caCertificateRefs: [{group: "", kind: ConfigMap, name: urbanloom-ca}]
