//! What is known of popular images without asking a registry. To add one, add a row to [`IMAGES`].

use crate::yaml::Node;

pub struct KnownImage {
    /// What people call it.
    pub title: &'static str,
    /// Its repositories, parted by spaces. One with a `/` may follow any registry or mirror. One without is an official
    /// image of Docker Hub.
    repositories: &'static str,
    /// The major version that its tag must have, where versions differ.
    major: Option<&'static str>,
    runs: Runs,
    /// The folder in which it keeps all its data, unless it is told otherwise.
    pub data: Option<&'static str>,
    /// Whether it is usual to run it without keeping that data.
    pub is_often_a_cache: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Runs {
    /// It serves until it is stopped, unless `command` or `args` make it do something else.
    ByDefault,
    /// It serves whatever its arguments, unless one of them has one of these words.
    Unless(&'static [&'static str]),
    /// It is made to be built on. It runs its arguments, or else this shell or interpreter.
    Prompt(&'static str),
}

const fn server(title: &'static str, repositories: &'static str) -> KnownImage {
    KnownImage { title, repositories, major: None, runs: Runs::ByDefault, data: None, is_often_a_cache: false }
}

const fn proxy(title: &'static str, repositories: &'static str, exits_with: &'static [&'static str]) -> KnownImage {
    KnownImage { runs: Runs::Unless(exits_with), ..server(title, repositories) }
}

const fn store(title: &'static str, repositories: &'static str, data: &'static str) -> KnownImage {
    KnownImage { data: Some(data), ..server(title, repositories) }
}

const fn cache(title: &'static str, repositories: &'static str, data: &'static str) -> KnownImage {
    KnownImage { is_often_a_cache: true, ..store(title, repositories, data) }
}

const fn base(title: &'static str, repositories: &'static str, prompt: &'static str) -> KnownImage {
    KnownImage { runs: Runs::Prompt(prompt), ..server(title, repositories) }
}

const fn version(major: &'static str, image: KnownImage) -> KnownImage {
    KnownImage { major: Some(major), ..image }
}

const IMAGES: &[KnownImage] = &[
    base("AlmaLinux", "almalinux", "bash"),
    base("Alpine", "alpine", "sh"),
    base("Amazon Linux", "amazonlinux amazonlinux/amazonlinux", "bash"),
    base("Bash", "bash", "bash"),
    base("BusyBox", "busybox", "sh"),
    base("CentOS", "centos centos/centos", "bash"),
    base("Debian", "debian", "bash"),
    base("Fedora", "fedora fedora/fedora", "bash"),
    base("Go", "golang", "bash"),
    base("netshoot", "nicolaka/netshoot", "zsh"),
    base("Node.js", "node", "node"),
    base("Python", "python", "python3"),
    base("Red Hat's base image", "ubi8/ubi ubi8/ubi-minimal ubi9/ubi ubi9/ubi-minimal", "bash"),
    base("Rocky Linux", "rockylinux rockylinux/rockylinux", "bash"),
    base("Ruby", "ruby", "irb"),
    base("Rust", "rust", "bash"),
    base("Ubuntu", "ubuntu", "bash"),
    proxy("the Cloud SQL proxy", "cloud-sql-connectors/cloud-sql-proxy", &["quitquitquit", "wait", "shutdown"]),
    proxy("the Cloud SQL proxy", "cloudsql-docker/gce-proxy", &["quitquitquit"]),
    proxy("the AlloyDB proxy", "alloydb-connectors/alloydb-auth-proxy", &["quitquitquit", "wait", "shutdown"]),
    proxy("OAuth2 Proxy", "oauth2-proxy/oauth2-proxy", &["config-test", "convert-config"]),
    proxy("kube-rbac-proxy", "brancz/kube-rbac-proxy kubebuilder/kube-rbac-proxy", &[]),
    server("Apache httpd", "httpd"),
    server("Caddy", "caddy"),
    server("Envoy", "envoyproxy/envoy"),
    server("Fluent Bit", "fluent/fluent-bit"),
    server("Fluentd", "fluentd fluent/fluentd"),
    server("HAProxy", "haproxy"),
    server("Memcached", "memcached bitnami/memcached"),
    server("nginx", "nginx nginxinc/nginx-unprivileged bitnami/nginx"),
    server("the OpenTelemetry Collector", "otel/opentelemetry-collector otel/opentelemetry-collector-contrib"),
    server("the pause container", "registry.k8s.io/pause k8s.gcr.io/pause"),
    server("PgBouncer", "edoburu/pgbouncer bitnami/pgbouncer"),
    server("Tomcat", "tomcat"),
    server("Traefik", "traefik"),
    cache("Redis", "redis", "/data"),
    cache("Redis", "bitnami/redis", "/bitnami/redis/data"),
    cache("Valkey", "valkey/valkey", "/data"),
    store("ArangoDB", "arangodb arangodb/arangodb", "/var/lib/arangodb3"),
    store("Cassandra", "cassandra", "/var/lib/cassandra"),
    store("ClickHouse", "clickhouse clickhouse/clickhouse-server", "/var/lib/clickhouse"),
    store("Couchbase", "couchbase couchbase/server", "/opt/couchbase/var"),
    store("CouchDB", "couchdb", "/opt/couchdb/data"),
    store("Elasticsearch", "elasticsearch elasticsearch/elasticsearch", "/usr/share/elasticsearch/data"),
    store("Ghost", "ghost", "/var/lib/ghost/content"),
    store("GitLab", "gitlab/gitlab-ce gitlab/gitlab-ee", "/var/opt/gitlab"),
    store("Grafana", "grafana/grafana grafana/grafana-oss grafana/grafana-enterprise", "/var/lib/grafana"),
    version("1", store("InfluxDB", "influxdb", "/var/lib/influxdb")),
    version("2", store("InfluxDB", "influxdb", "/var/lib/influxdb2")),
    store("Jenkins", "jenkins/jenkins", "/var/jenkins_home"),
    store("MariaDB", "mariadb", "/var/lib/mysql"),
    store("MariaDB", "bitnami/mariadb", "/bitnami/mariadb"),
    store("Meilisearch", "getmeili/meilisearch", "/meili_data"),
    store("MongoDB", "mongo", "/data/db"),
    store("MongoDB", "bitnami/mongodb", "/bitnami/mongodb"),
    store("MySQL", "mysql", "/var/lib/mysql"),
    store("MySQL", "bitnami/mysql", "/bitnami/mysql"),
    store("n8n", "n8nio/n8n", "/home/node/.n8n"),
    store("Neo4j", "neo4j", "/data"),
    store("Nextcloud", "nextcloud", "/var/www/html"),
    store("Nexus", "sonatype/nexus3", "/nexus-data"),
    store("Node-RED", "nodered/node-red", "/data"),
    store("OpenSearch", "opensearchproject/opensearch", "/usr/share/opensearch/data"),
    store("PostgreSQL", "postgres postgis/postgis pgvector/pgvector timescale/timescaledb", "/var/lib/postgresql"),
    store("PostgreSQL", "bitnami/postgresql", "/bitnami/postgresql"),
    store("Prometheus", "prom/prometheus prometheus/prometheus", "/prometheus"),
    store("Qdrant", "qdrant/qdrant", "/qdrant/storage"),
    store("RabbitMQ", "rabbitmq", "/var/lib/rabbitmq"),
    store("RabbitMQ", "bitnami/rabbitmq", "/bitnami/rabbitmq/mnesia"),
    store("ScyllaDB", "scylladb/scylla", "/var/lib/scylla"),
    store("Solr", "solr", "/var/solr"),
    store("SQL Server", "mssql/server", "/var/opt/mssql"),
    store("Uptime Kuma", "louislam/uptime-kuma", "/app/data"),
    store("Vaultwarden", "vaultwarden/server", "/data"),
    store("WordPress", "wordpress", "/var/www/html"),
    store("ZooKeeper", "zookeeper", "/data"),
];

impl KnownImage {
    /// The image of a container. Its tag need not be known.
    pub fn of(container: Node) -> Option<&'static Self> {
        let reference = container.get("image").text().split('@').next()?;
        let (name, tag) = match reference.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, tag),
            _ => (reference, ""),
        };
        let major = tag.split(['.', '-']).next();
        let is_named = |repository: &str| match name.strip_suffix(repository) {
            None => false,
            Some(before) if repository.contains('/') => before.is_empty() || before.ends_with('/'),
            Some(before) => ["", "docker.io/", "library/"].contains(&before) || before.ends_with("/library/"),
        };
        IMAGES.iter().find(|it| it.repositories.split(' ').any(is_named) && (it.major.is_none() || it.major == major))
    }

    /// The image that a container's own is likely built on: it is named after it, and mounts its data folder.
    pub fn behind(container: Node) -> Option<&'static Self> {
        let name = super::image::short_name(container.get("image").text());
        let words: Vec<&str> = name.split(['-', '_', '.']).collect();
        if words.iter().any(|it| ["exporter", "operator", "backup", "agent", "client", "proxy"].contains(it)) {
            return None;
        }
        IMAGES.iter().find(|image| {
            let is_its_name = |word: &&str| {
                word.eq_ignore_ascii_case(image.title) || image.repositories.split(' ').any(|it| it == *word)
            };
            let is_its_folder = |mount: Node| {
                let path = mount.get("mountPath").text().trim_end_matches('/');
                image.data.is_some_and(|it| it == path || Some(it) == path.strip_suffix("/data"))
            };
            words.iter().any(is_its_name) && container.get("volumeMounts").items().any(is_its_folder)
        })
    }

    /// The shell or interpreter that it runs, if it is made to be built on.
    pub fn prompt(&self) -> Option<&'static str> {
        if let Runs::Prompt(program) = self.runs { Some(program) } else { None }
    }

    /// The image of a container that is certain to run until something stops it.
    pub fn that_never_exits(container: Node) -> Option<&'static Self> {
        let image = Self::of(container)?;
        let (command, args) = (container.get("command"), container.get("args"));
        let never_exits = match image.runs {
            Runs::ByDefault => runs_as_built(container),
            Runs::Prompt(_) => false,
            Runs::Unless(words) => {
                let is_own_program = command.is_absent() || command.item(0).text().ends_with("proxy");
                let variables = container.get("env").items().map(|it| it.get("name"));
                let makes_it_exit = |node: Node| {
                    let text = node.text().to_lowercase();
                    let flag = text.trim_start_matches('-');
                    ["version", "help"].contains(&flag) || words.iter().any(|word| text.contains(word))
                };
                is_own_program
                    && !command.is_open()
                    && !args.is_open()
                    && !args.is_unknown()
                    && !command.items().chain(args.items()).chain(variables).any(makes_it_exit)
            }
        };
        never_exits.then_some(image)
    }
}

/// Whether a container runs its image's own command, with no other arguments.
pub fn runs_as_built(container: Node) -> bool {
    let is_left_out = |list: Node| list.is_absent() || (list.is_seq() && list.is_empty() && !list.is_open());
    is_left_out(container.get("command")) && is_left_out(container.get("args"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Tree;

    #[test]
    fn an_image_is_known_behind_any_mirror_but_not_by_a_part_of_its_name() {
        for (image, title) in [
            ("postgres", Some("PostgreSQL")),
            ("docker.io/library/postgres:17@sha256:abc", Some("PostgreSQL")),
            ("mirror.example.com:5000/hub/grafana/grafana:${TAG}", Some("Grafana")),
            ("example.com/postgres:1", None),
            ("team/postgres", None),
            ("my-grafana/grafana", None),
            ("postgres-backup", None),
        ] {
            let tree = Tree::first_in(&format!("image: '{image}'")).unwrap();
            assert_eq!(KnownImage::of(tree.root()).map(|it| it.title), title, "{image}");
        }
    }

    #[test]
    fn a_command_or_a_flag_can_make_a_server_exit() {
        const PROXY: &str = "image: example.com/cloud-sql-connectors/cloud-sql-proxy:2";
        for (container, never_exits) in [
            ("image: nginx".to_owned(), true),
            ("image: nginx, args: [nginx, -t]".to_owned(), false),
            ("image: postgres, command: [pg_isready]".to_owned(), false),
            (format!("{PROXY}, args: [--port=5432]"), true),
            (format!("{PROXY}, command: [/cloud-sql-proxy, --port=5432]"), true),
            (format!("{PROXY}, args: [--quitquitquit]"), false),
            (format!("{PROXY}, env: [{{name: CSQL_PROXY_QUITQUITQUIT, value: 'true'}}]"), false),
            (format!("{PROXY}, command: [sh, -c, 'cloud-sql-proxy & sleep 9']"), false),
        ] {
            let tree = Tree::first_in(&format!("{{{container}}}")).unwrap();
            assert_eq!(KnownImage::that_never_exits(tree.root()).is_some(), never_exits, "{container}");
        }
    }
}
