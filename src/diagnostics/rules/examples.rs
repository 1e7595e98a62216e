//! Objects that the examples of several rules stand beside.

macro_rules! web_deployment {
    () => {
        "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: web:1
        ports: [{name: http, containerPort: 8080}]
        resources: {requests: {cpu: 500m}}"
    };
}

macro_rules! web_service {
    () => {
        "
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]"
    };
}

pub const DEPLOYMENT: &str = web_deployment!();
pub const SERVICE: &str = web_service!();
pub const DEPLOYMENT_AND_SERVICE: &str = concat!(web_deployment!(), "\n---", web_service!());

pub const AUTOSCALER: &str = "
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 6";

pub const NODE: &str = "
apiVersion: v1
kind: Node
metadata: {name: small}
status:
  allocatable: {cpu: '2', memory: 4Gi}";

/// An autoscaler for `Deployment/web`, with more lines in its `spec`.
macro_rules! autoscaler {
    ($spec:literal) => {
        concat!(
            "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\nspec:\n",
            "  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}\n  maxReplicas: 6\n",
            $spec
        )
    };
}

/// `Deployment/web`, with more lines in its `spec` and in its pod's.
macro_rules! deployment {
    ($spec:literal, $pod:literal) => {
        concat!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n",
            $spec,
            "  selector: {matchLabels: {app: web}}\n  template:\n    metadata: {labels: {app: web}}\n    spec:\n",
            "      containers: [{name: web, image: web:1, resources: {requests: {cpu: 500m}}}]\n",
            $pod
        )
    };
}

/// An object named `web` with this `spec`.
macro_rules! object {
    ($api_version:literal, $kind:literal, $spec:literal) => {
        concat!("apiVersion: ", $api_version, "\nkind: ", $kind, "\nmetadata: {name: web}\nspec:\n", $spec)
    };
}

pub(super) use {autoscaler, deployment, object};
