import os
import sys

import pytest


@pytest.fixture(scope="session")
def session(tmp_path_factory):
    """Two real executors, each a process of its own, reachable from this machine only."""
    pyspark = pytest.importorskip("pyspark")
    folder = tmp_path_factory.mktemp("spark")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", os.path.dirname(pyspark.__file__))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("SPARK_SCALA_VERSION", "2.12" if pyspark.__version__ < "4" else "2.13")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.master.rest.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.local.dir": str(folder),
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "500",
            "spark.locality.wait": "0",
            # Short jobs end before the optimising compiler pays.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        }
        builder = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]")
        with builder.config(map=settings).getOrCreate() as started:
            yield started


@pytest.fixture
def frame_of(session):
    """Makes a frame that has these columns' rows, in order, in so many partitions."""
    import pyarrow as pa
    from pyspark.sql.pandas.types import from_arrow_schema

    def make(columns, n_partitions=2):
        schema = from_arrow_schema(pa.table(columns).schema)
        rows = list(zip(*columns.values(), strict=True))
        return session.createDataFrame(session.sparkContext.parallelize(rows, n_partitions), schema)

    return make
