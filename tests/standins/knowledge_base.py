"""A Bedrock Knowledge Base on loopback, with the CloudFormation and S3 around it.

    with KnowledgeBase() as aws:
        os.environ.update(aws.env)
        aws.index("s3://manuals/care.md", "Rinse with cold water.")

It starts as someone else's Knowledge Base, and is Deskhand's once a stack was created. Requests
and responses are checked against botocore's shapes, and leaving the block fails if one broke them.
Stacks and jobs move on by a step each time that they are polled.
"""

import json
import re
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from botocore import xform_name

from tests.standins import aws_wire
from tests.standins.aws_wire import Refusal

ID = "KBSTANDIN1"
ACCOUNT = "123456789012"
BUCKET = "deskhand-documents-standin"
NOW = datetime(2027, 1, 1, tzinfo=UTC)
PAGE = 5
SIDECAR = ".metadata.json"
OPERATIONS = {
    "bedrock-agent-runtime": ["Retrieve"],
    "bedrock-agent": [
        *("ListDataSources", "GetDataSource", "ListKnowledgeBaseDocuments"),
        *("StartIngestionJob", "GetIngestionJob", "ListIngestionJobs"),
    ],
    "s3": ["ListObjectsV2", "PutObject", "DeleteObject"],
    "cloudformation": [],
    "sts": [],
}


class KnowledgeBase:
    def __init__(self):
        self.calls = []
        """(operation, arguments) pairs."""
        self.faults = {}
        """By operation: a Refusal to answer with, or "hang"."""
        self.managed = False
        self.results = None
        """Set to answer every Retrieve with these, in place of the keyword search."""
        self.objects = {}
        self.jobs = []
        self.ingestion_paused = False
        self.busy_elsewhere = 0
        """How many jobs to refuse because another data source is syncing."""
        self.unreadable = "\0"
        """Ingestion fails for each document that holds this text."""
        self.job_outcome = "COMPLETE"
        self.stack = None
        self.failing_resource = None
        self._events = []
        self._source_name = "their-manuals"
        self._indexed = {}
        self._failed = []
        self._violations = []
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.answer = self._answer
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        self.env = {
            f"AWS_ENDPOINT_URL_{service.upper().replace('-', '_')}": (
                f"http://127.0.0.1:{self._server.server_port}/{service}"
            )
            for service in OPERATIONS
        }
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        assert self._violations == []

    def index(self, uri, text, metadata=None):
        self._indexed[uri] = {
            "content": {"type": "TEXT", "text": text},
            "location": {"type": "S3", "s3Location": {"uri": uri}},
            "metadata": {"x-amz-bedrock-kb-source-uri": uri, **(metadata or {})},
        }

    def called(self, operation):
        return [arguments for name, arguments in self.calls if name == operation]

    def _answer(self, method, target, body):
        service, rest = re.fullmatch(r"/([\w-]+)(.*)", target).groups()
        model = aws_wire.service_model(service)
        try:
            operation, arguments = aws_wire.read_request(
                model, OPERATIONS[service], method, rest, body
            )
            self.calls.append((operation.name, arguments))
            self._check(operation.input_shape, arguments, operation.name)
            self._suffer(self.faults.get(operation.name))
            if not arguments.pop("knowledgeBaseId", ID).endswith(ID):
                raise Refusal(404, "ResourceNotFoundException", "No such knowledge base.")
            with self._lock:
                result = getattr(self, f"_{xform_name(operation.name)}")(**arguments)
                self._check(operation.output_shape, result, f"{operation.name}'s response")
                status = operation.http.get("responseCode", 200)
                return status, aws_wire.write_response(model, operation, result)
        except Refusal as refusal:
            return refusal.status, aws_wire.write_refusal(model, refusal)

    def _check(self, shape, value, where):
        if shape and (found := list(aws_wire.violations(shape, value, where))):
            self._violations += found
            raise Refusal(400, "ValidationException", found[0])

    def _suffer(self, fault):
        if fault == "hang":
            self._closing.wait()
        elif fault:
            raise fault

    def _retrieve(self, retrievalQuery, retrievalConfiguration):
        [(kind, search)] = retrievalConfiguration.items()
        if not 0 < len(retrievalQuery["text"]) <= 1000:
            raise Refusal(400, "ValidationException", "The query must have 1 to 1000 characters.")
        if self.managed and kind != "managedSearchConfiguration":
            message = f"{kind} is not supported here. Use managedSearchConfiguration instead."
            raise Refusal(400, "ValidationException", message)
        asked = _words(retrievalQuery["text"])
        scored = [
            {**each, "score": len(asked & _words(each["content"]["text"])) / (len(asked) or 1)}
            for each in self._indexed.values()
        ]
        ranked = self.results or sorted(scored, key=lambda each: -each["score"])
        return {"retrievalResults": ranked[: search["numberOfResults"]]}

    def _source(self):
        ids = {"knowledgeBaseId": ID, "dataSourceId": "DSSTANDIN1"}
        return {**ids, "name": self._source_name, "status": "AVAILABLE", "updatedAt": NOW}

    def _list_data_sources(self):
        return {"dataSourceSummaries": [self._source()]}

    def _get_data_source(self, dataSourceId):
        s3 = {"type": "S3", "s3Configuration": {"bucketArn": f"arn:aws:s3:::{BUCKET}"}}
        return {"dataSource": {**self._source(), "dataSourceConfiguration": s3, "createdAt": NOW}}

    def _start_ingestion_job(self, dataSourceId, clientToken, description):
        if self.busy_elsewhere or any(job["status"] == "IN_PROGRESS" for job, _ in self.jobs):
            self.busy_elsewhere = max(0, self.busy_elsewhere - 1)
            raise Refusal(409, "ConflictException", "There is an ongoing ingestion job.")
        job = {"knowledgeBaseId": ID, "dataSourceId": dataSourceId, "description": description}
        job |= {"ingestionJobId": f"JOB{len(self.jobs):07}", "status": "IN_PROGRESS"}
        job |= {"startedAt": NOW, "updatedAt": NOW}
        # A job misses what is uploaded after it has scanned the bucket.
        self.jobs.append((job, dict(self.objects)))
        return {"ingestionJob": job}

    def _get_ingestion_job(self, dataSourceId, ingestionJobId):
        self._advance_job()
        return {"ingestionJob": self.jobs[int(ingestionJobId[3:])][0]}

    def _list_ingestion_jobs(self, dataSourceId, sortBy, maxResults):
        jobs = [dict(job) for job, _ in self.jobs]
        self._advance_job()
        ordered = jobs[::-1] if sortBy["order"] == "DESCENDING" else jobs
        return {"ingestionJobSummaries": ordered[:maxResults]}

    def _advance_job(self):
        if self.ingestion_paused or not self.jobs or self.jobs[-1][0]["status"] != "IN_PROGRESS":
            return
        job, scanned = self.jobs[-1]
        job["status"] = self.job_outcome
        if self.job_outcome != "COMPLETE":
            return
        self._indexed, self._failed = {}, []
        for key in (key for key in scanned if not key.endswith(SIDECAR)):
            text, sidecar = scanned[key].decode(), scanned.get(key + SIDECAR, b"{}")
            if self.unreadable in text or len(sidecar) > 1024:
                self._failed.append(key)
            else:
                attributes = json.loads(sidecar).get("metadataAttributes")
                self.index(f"s3://{BUCKET}/{key}", text, attributes)
        job["statistics"] = {"numberOfDocumentsFailed": len(self._failed)}

    def _list_knowledge_base_documents(self, dataSourceId):
        failed = {"status": "FAILED", "statusReason": "The file could not be parsed."}
        states = {f"s3://{BUCKET}/{key}": failed for key in self._failed}
        states |= {uri: {"status": "INDEXED"} for uri in self._indexed}
        ids = {"knowledgeBaseId": ID, "dataSourceId": dataSourceId}
        return {
            "documentDetails": [
                {**ids, **state, "identifier": {"dataSourceType": "S3", "s3": {"uri": uri}}}
                for uri, state in states.items()
            ]
        }

    def _list_objects_v2(self, Bucket, EncodingType, ContinuationToken=""):
        keys = sorted(key for key in self.objects if key > ContinuationToken)
        page = {"Contents": [{"Key": key} for key in keys[:PAGE]], "IsTruncated": len(keys) > PAGE}
        return page | ({"NextContinuationToken": keys[PAGE - 1]} if len(keys) > PAGE else {})

    def _put_object(self, Bucket, Key, Body):
        if len(Key.encode()) > 1024:
            raise Refusal(400, "KeyTooLongError", "Your key is too long.")
        self.objects[Key] = Body
        return {}

    def _delete_object(self, Bucket, Key):
        self.objects.pop(Key, None)
        return {}

    def _get_caller_identity(self):
        return {"Account": ACCOUNT}

    def _create_stack(self, StackName, TemplateBody, Capabilities=(), Tags=(), **options):
        # The Knowledge Base takes the stack's name, and has the stricter rule.
        if not re.fullmatch(r"(?=[a-zA-Z])([0-9a-zA-Z]-?){1,100}", StackName):
            raise Refusal(400, "ValidationError", "The stack's name is not valid.")
        if "CAPABILITY_IAM" not in Capabilities:
            raise Refusal(400, "InsufficientCapabilitiesException", "Requires CAPABILITY_IAM")
        if self.stack and self.stack["StackStatus"] != "DELETE_COMPLETE":
            raise Refusal(400, "AlreadyExistsException", f"Stack [{StackName}] already exists")
        stack_id = f"arn:aws:cloudformation:us-east-1:{ACCOUNT}:stack/{StackName}/1"
        self.stack = {"StackId": stack_id, "StackName": StackName, "CreationTime": NOW}
        self.stack |= {"StackStatus": "CREATE_IN_PROGRESS", "Tags": Tags}
        self._outcome = {"StackStatus": "CREATE_COMPLETE"}
        if self.failing_resource:
            self._fail("CREATE_FAILED", self.failing_resource, "Not available in this region")
            self._fail("CREATE_FAILED", "AWS::IAM::Role", "Resource creation cancelled")
            deleted = options.get("OnFailure") == "DELETE"
            self._outcome = {"StackStatus": "DELETE_COMPLETE" if deleted else "ROLLBACK_COMPLETE"}
        else:
            self._source_name = re.search(r"DataSource\n.*? Name: (\S+)", TemplateBody, re.S)[1]
            names = re.findall(r"^  (\w+):$", TemplateBody.partition("\nOutputs:")[2], re.M)
            values = {"KnowledgeBaseId": ID, "Bucket": BUCKET}
            self._outcome["Outputs"] = [{"OutputKey": n, "OutputValue": values[n]} for n in names]
        return {"StackId": stack_id}

    def _delete_stack(self, StackName):
        self.stack["StackStatus"] = "DELETE_IN_PROGRESS"
        self._outcome = {"StackStatus": "DELETE_COMPLETE"}
        if blocked := "AWS::S3::Bucket" if self.objects else self.failing_resource:
            self._fail("DELETE_FAILED", blocked, "It is still in use")
            self._outcome = {"StackStatus": "DELETE_FAILED"}
        return {}

    def _describe_stacks(self, StackName):
        stack = dict(self.stack or {})
        # A deleted stack is known only by its id.
        named = stack.get("StackName") == StackName and stack["StackStatus"] != "DELETE_COMPLETE"
        if not named and stack.get("StackId") != StackName:
            raise Refusal(400, "ValidationError", f"Stack with id {StackName} does not exist")
        if stack["StackStatus"].endswith("_IN_PROGRESS"):
            self.stack |= self._outcome
        return {"Stacks": [stack]}

    def _describe_stack_events(self, StackName):
        return {"StackEvents": self._events[::-1]}

    def _fail(self, status, resource, reason):
        event = {key: self.stack[key] for key in ("StackId", "StackName")}
        event |= {"EventId": str(len(self._events)), "Timestamp": NOW, "ResourceType": resource}
        self._events.append(event | {"ResourceStatus": status, "ResourceStatusReason": reason})


def _words(text):
    return set(re.findall(r"\w+", text.lower()))


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, text = self.server.answer(self.command, self.path, body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(text.encode())))
        try:
            self.end_headers()
            self.wfile.write(text.encode())
        except ConnectionError:  # The client gave up on a hanging request.
            self.close_connection = True

    do_GET = do_PUT = do_POST = do_DELETE = respond

    def log_message(self, *_):
        pass
