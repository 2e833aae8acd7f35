# The custom objects that hold data, as API group: [kinds]. The program is built with this list, and
# refuses to delete such an object without --allow-deletion.
#
# A kind belongs here if its operator, by default or by a setting, deletes stored data with it.
# Kinds that only configure something, or whose claims always stay, do not.

# Namespaces and clusters, with all that is in them
project.openshift.io: [Project]
hnc.x-k8s.io: [SubnamespaceAnchor]
cluster.x-k8s.io: [Cluster]
provisioning.cattle.io: [Cluster]

# Volumes, snapshots and buckets
snapshot.storage.k8s.io: [VolumeSnapshot, VolumeSnapshotContent]
groupsnapshot.storage.k8s.io: [VolumeGroupSnapshot, VolumeGroupSnapshotContent]
longhorn.io: [Volume, Snapshot, Backup, BackupVolume, BackingImage, SystemBackup]
ceph.rook.io: [CephCluster, CephBlockPool, CephFilesystem, CephFilesystemSubVolumeGroup, CephObjectStore]
objectbucket.io: [ObjectBucketClaim]
minio.min.io: [Tenant]

# Virtual machines
kubevirt.io: [VirtualMachine]
cdi.kubevirt.io: [DataVolume]
snapshot.kubevirt.io: [VirtualMachineSnapshot]
harvesterhci.io: [VirtualMachineImage, VirtualMachineBackup]

# Databases
postgresql.cnpg.io: [Cluster]
acid.zalan.do: [postgresql]
postgres-operator.crunchydata.com: [PostgresCluster]
stackgres.io: [SGCluster, SGShardedCluster]
pgv2.percona.com: [PerconaPGCluster]
pxc.percona.com: [PerconaXtraDBCluster]
ps.percona.com: [PerconaServerMySQL]
psmdb.percona.com: [PerconaServerMongoDB]
k8s.mariadb.com: [MariaDB, Database]
mysql.oracle.com: [InnoDBCluster]
moco.cybozu.com: [MySQLCluster]
mongodbcommunity.mongodb.com: [MongoDBCommunity]
cassandra.datastax.com: [CassandraDatacenter]
k8ssandra.io: [K8ssandraCluster]
clickhouse.altinity.com: [ClickHouseInstallation]
asdb.aerospike.com: [AerospikeCluster]
pingcap.com: [TidbCluster]
apps.kubeblocks.io: [Cluster]
kubedb.com: [Postgres, MySQL, MariaDB, MongoDB, Redis, Elasticsearch]
redis.redis.opstreelabs.in: [Redis, RedisCluster, RedisReplication]
databases.spotahome.com: [RedisFailover]

# Search and queues
elasticsearch.k8s.elastic.co: [Elasticsearch]
opensearch.opster.io: [OpenSearchCluster]
kafka.strimzi.io: [Kafka, KafkaNodePool, KafkaTopic]
rabbitmq.com: [RabbitmqCluster, Queue, Vhost]

# Cloud services
rds.services.k8s.aws: [DBInstance, DBCluster]
s3.services.k8s.aws: [Bucket]
dynamodb.services.k8s.aws: [Table]
sql.cnrm.cloud.google.com: [SQLInstance, SQLDatabase]
storage.cnrm.cloud.google.com: [StorageBucket]
