"""Creates and deletes a shop's Knowledge Base, as one CloudFormation stack."""

import hashlib
import re
import time
from importlib.resources import files
from typing import Any

from botocore.exceptions import ClientError

from kb.bedrock.aws import aws_client, aws_errors, paged
from kb.bedrock.bucket import SIDECAR, Bucket, slug, uploaded_documents
from kb.errors import KnowledgeError, error_code

POLL_SECONDS = 5.0
CREATION_MINUTES = 30
TAG = {"Key": "created-by", "Value": "deskhand"}
USABLE = ("CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE")


def template() -> str:
    return files("kb.bedrock").joinpath("template.yaml").read_text(encoding="utf-8")


def planned_resources() -> list[str]:
    return re.findall(r"^ +Purpose: (.+)$", template(), re.MULTILINE)


class Stack:
    """The stack of the shop with this name. Methods block, and raise KnowledgeError."""

    def __init__(self, shop_name: str) -> None:
        # The digest keeps apart names that differ only in what a stack's name cannot hold.
        digest = hashlib.sha256(shop_name.encode()).hexdigest()[:6]
        self.name = f"deskhand-{slug(shop_name, 24)}-{digest}"
        with aws_errors("reach AWS"):
            self._client = aws_client("cloudformation")
            self.region: str = self._client.meta.region_name
            self.account: str = aws_client("sts").get_caller_identity()["Account"]

    def exists(self) -> bool:
        with aws_errors("look for the stack"):
            return self._settled(self.name) is not None

    def knowledge_base_id(self) -> str | None:
        """None unless the stack is there and complete."""
        with aws_errors("look for the stack"):
            stack = self._settled(self.name)
        if stack and stack["StackStatus"] in USABLE:
            return _outputs(stack)["KnowledgeBaseId"]
        return None

    def create(self) -> str:
        """Returns the Knowledge Base's id. After a failure AWS deletes whatever it had made."""
        with aws_errors("create the stack"):
            stack_id = self._client.create_stack(
                StackName=self.name,
                TemplateBody=template(),
                Capabilities=["CAPABILITY_IAM"],
                OnFailure="DELETE",
                TimeoutInMinutes=CREATION_MINUTES,
                Tags=[TAG],
            )["StackId"]
            stack = self._settled(stack_id)
            if stack and stack["StackStatus"] in USABLE:
                return _outputs(stack)["KnowledgeBaseId"]
            left = "Run `deskhand kb destroy` to clear up." if stack else "Nothing was left behind."
            cause = self._first_failure(stack_id, "CREATE_FAILED")
        raise KnowledgeError(f"AWS could not create the Knowledge Base ({cause}). {left}")

    def delete(self) -> None:
        """Refuses, with nothing changed, if the bucket holds files that are not Deskhand's."""
        with aws_errors("delete the stack"):
            if not (stack := self._settled(self.name)):
                return
            if bucket := _outputs(stack).get("Bucket"):
                _empty(Bucket(bucket))
            self._client.delete_stack(StackName=stack["StackId"])
            if self._settled(stack["StackId"]):
                cause = self._first_failure(stack["StackId"], "DELETE_FAILED")
                raise KnowledgeError(f"AWS could not delete all of {self.name} ({cause}).")

    def _settled(self, name_or_id: str) -> dict[str, Any] | None:
        """The stack once AWS has finished working on it, or None if it is gone."""
        while True:
            try:
                [stack] = self._client.describe_stacks(StackName=name_or_id)["Stacks"]
            except ClientError as error:
                if error_code(error) == "ValidationError" and "does not exist" in str(error):
                    return None
                raise
            if stack["StackStatus"] == "DELETE_COMPLETE":
                return None
            if TAG not in stack.get("Tags", []):
                raise KnowledgeError(
                    f"The stack {self.name} is not Deskhand's, so it is left alone."
                )
            if not stack["StackStatus"].endswith("_IN_PROGRESS"):
                return dict(stack)
            time.sleep(POLL_SECONDS)

    def _first_failure(self, stack_id: str, status: str) -> str:
        newest_first = paged(
            self._client, "describe_stack_events", "StackEvents", StackName=stack_id
        )
        # Later failures only say that they were cancelled because of the first.
        for event in reversed(newest_first):
            if event["ResourceStatus"] == status:
                return f"{event['ResourceType']}: {event.get('ResourceStatusReason')}"
        return "see its events in the CloudFormation console"


def _outputs(stack: dict[str, Any]) -> dict[str, str]:
    return {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", [])}


def _empty(bucket: Bucket) -> None:
    try:
        keys = bucket.keys()
    except ClientError as error:
        if error_code(error) == "NoSuchBucket":  # An earlier attempt got this far.
            return
        raise
    ours = uploaded_documents(keys)
    if others := sorted(key for key in keys if key.removesuffix(SIDECAR) not in ours):
        raise KnowledgeError(
            f"The bucket {bucket.name} holds files that Deskhand did not upload, such as "
            f"{others[0]}. Move or delete them first. Nothing was changed."
        )
    for key in ours:
        bucket.remove(key)
