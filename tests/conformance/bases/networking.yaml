# Services, their endpoints, and what routes or limits traffic.
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  selector: {app: shop}
  ports: [{name: http, port: 80, targetPort: http, appProtocol: http}, {name: dns, port: 53, targetPort: 5353, protocol: UDP}]
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
  internalTrafficPolicy: Local
  trafficDistribution: PreferClose
---
apiVersion: v1
kind: Service
metadata: {name: fixed}
spec:
  ports: [{port: 80}]
  clusterIP: 10.96.0.50
  clusterIPs: [10.96.0.50]
  ipFamilies: [IPv4]
  ipFamilyPolicy: SingleStack
  externalIPs: [192.0.2.10]
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec: {clusterIP: None, selector: {app: shop}}
---
apiVersion: v1
kind: Service
metadata: {name: balanced}
spec:
  type: LoadBalancer
  ports: [{port: 443, nodePort: 30443}]
  externalTrafficPolicy: Local
  healthCheckNodePort: 30444
  loadBalancerClass: example.com/edge
  loadBalancerSourceRanges: [192.0.2.0/24]
  allocateLoadBalancerNodePorts: true
---
apiVersion: v1
kind: Service
metadata: {name: elsewhere}
spec: {type: ExternalName, externalName: shop.example.com}
---
apiVersion: v1
kind: Endpoints
metadata: {name: shop}
subsets:
  - addresses: [{ip: 192.0.2.1, hostname: one, nodeName: worker-1}]
    ports: [{name: http, port: 80, protocol: TCP, appProtocol: http}, {name: dns, port: 53}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: shop}
addressType: IPv4
ports: [{name: http, port: 80, protocol: TCP, appProtocol: http}]
endpoints: [{addresses: [192.0.2.1], hostname: one, nodeName: worker-1, zone: east, hints: {forZones: [{name: east}]}}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: hinted}
addressType: IPv6
endpoints: [{addresses: ["2001:db8::1"], hints: {forNodes: [{name: worker-1}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  ingressClassName: edge
  tls: [{hosts: [shop.example.com], secretName: shop}]
  rules:
    - host: shop.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: static}
spec:
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: assets}}
  rules: [{http: {paths: [{path: /a, pathType: ImplementationSpecific, backend: {service: {name: shop, port: {name: http}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec:
  controller: example.com/edge
  parameters: {apiGroup: example.com, kind: Edge, name: edge, scope: Namespace, namespace: shop}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: shop}
spec:
  podSelector: {matchLabels: {app: shop}}
  policyTypes: [Ingress, Egress]
  ingress: [{from: [{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.0/28]}}], ports: [{port: 8000, endPort: 8100, protocol: TCP}]}]
  egress: [{to: [{namespaceSelector: {matchLabels: {team: data}}}], ports: [{port: dns}]}]
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: {name: 192.0.2.9}
spec: {parentRef: {group: example.com, resource: gateways, namespace: shop, name: edge}}
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: more}
spec: {cidrs: [198.51.100.0/24, "2001:db8::/112"]}
