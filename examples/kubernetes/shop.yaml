# Not run: the project's tests have no cluster. See docs/fleet.md.
#
# The image is that of examples/docker. Each pod pushes its profiles, and serves its metrics.
#   kubectl create secret generic jtally --from-file=http-token --from-file=push-secret
#   kubectl apply -f shop.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 3
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: shop
          image: shop
          env:
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          args:
            - "-agentpath:/usr/lib/libjtally.so=\
              service=shop,label=namespace:$(NAMESPACE),\
              push=https://pyroscope.example.com,pushsecret=/run/jtally/push-secret,\
              http=0.0.0.0:6060,httptoken=/run/jtally/http-token"
            - -jar
            - /app/app.jar
          ports:
            - {name: jtally, containerPort: 6060}
          resources:
            limits: {memory: 1Gi} # The agent and the relay count towards it.
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: jtally, mountPath: /run/jtally, readOnly: true}
      volumes:
        - name: jtally
          secret: {secretName: jtally, defaultMode: 0440}
---
# For the Prometheus Operator.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: shop-jtally
spec:
  selector:
    matchLabels: {app: shop}
  podMetricsEndpoints:
    - port: jtally
      authorization:
        credentials: {name: jtally, key: http-token}
