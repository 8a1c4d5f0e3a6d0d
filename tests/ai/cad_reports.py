"""Mammography CAD reports, written from PS3.16's templates since we have no vendor's."""

import io

from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.sr.codedict import codes

DCM = codes.DCM
MAMMOGRAM = uid.DigitalMammographyXRayImageStorageForPresentation
REQUIRED = DCM.PresentationRequiredRenderingDeviceIsExpectedToPresent


def dataset(**values):
    made = Dataset()
    made.update(values)
    return made


def coded(code):
    names = ("CodeValue", "CodingSchemeDesignator", "CodeMeaning")
    return [
        dataset(
            **dict(zip(names, (*code[:2], code[2].encode("ascii", "ignore").decode()), strict=True))
        )
    ]


def item(relation, kind, name=None, children=(), **values):
    made = dataset(RelationshipType=relation, ValueType=kind, **values)
    if name:
        made.ConceptNameCodeSequence = coded(name)
    if children:
        made.ContentSequence = list(children)
    if kind == "CONTAINER":
        made.ContinuityOfContent = "SEPARATE"
    return made


def code(relation, name, value, *children):
    return item(relation, "CODE", name, children, ConceptCodeSequence=coded(value))


def reference(relation, image):
    """To the library, which is the root's second item."""
    return dataset(RelationshipType=relation, ReferencedContentItemIdentifier=[1, 2, image + 1])


def algorithm():
    return [
        item("HAS PROPERTIES", "TEXT", name, TextValue="1")
        for name in (DCM.AlgorithmName, DCM.AlgorithmVersion)
    ]


def finding(image, kind, percent, graphic, points, *parts, intent=REQUIRED):
    measured = dataset(
        NumericValue=percent, MeasurementUnitsCodeSequence=coded(("%", "UCUM", "Percent"))
    )
    shapes = [(DCM.Center, "POINT", points[:2])]
    shapes += [(DCM.Outline, graphic, points)] * (graphic != "POINT")
    return code(
        "CONTAINS",
        DCM.SingleImageFinding,
        kind,
        code("HAS CONCEPT MOD", DCM.RenderingIntent, intent),
        *algorithm(),
        item("HAS PROPERTIES", "NUM", DCM.CertaintyOfFinding, MeasuredValueSequence=[measured]),
        *(
            item(
                "HAS PROPERTIES",
                "SCOORD",
                name,
                [reference("SELECTED FROM", image)],
                GraphicType=shape,
                GraphicData=[float(each) for each in data],
            )
            for name, shape, data in shapes
        ),
        *parts,
    )


def cad_report(image_uids, findings, failed=()):
    images = [
        dataset(ReferencedSOPClassUID=MAMMOGRAM, ReferencedSOPInstanceUID=each)
        for each in image_uids
    ]
    library = [item("CONTAINS", "IMAGE", ReferencedSOPSequence=[each]) for each in images]
    intent = code("HAS CONCEPT MOD", DCM.RenderingIntent, REQUIRED)
    impressions = [
        item("INFERRED FROM", "CONTAINER", DCM.IndividualImpressionRecommendation, [intent, each])
        for each in findings
    ]
    succeeded = [at for at in range(len(images)) if at not in failed]
    detections = [
        item("INFERRED FROM", "CONTAINER", name, [_detection(own)])
        for name, own in ((DCM.SuccessfulDetections, succeeded), (DCM.FailedDetections, failed))
        if own
    ]
    summaries = codes.cid6047
    summary = summaries.AllAlgorithmsSucceededWithFindings
    if failed:
        summary = summaries.NotAllAlgorithmsSucceededWithFindings
    content = [
        code(
            "HAS CONCEPT MOD", DCM.LanguageOfContentItemAndDescendants, ("en", "RFC5646", "English")
        ),
        item("CONTAINS", "CONTAINER", DCM.ImageLibrary, library),
        code("CONTAINS", DCM.CADProcessingAndFindingsSummary, summary, *impressions),
        code("CONTAINS", DCM.SummaryOfDetections, DCM.Succeeded, *detections),
        code("CONTAINS", DCM.SummaryOfAnalyses, DCM.NotAttempted),
    ]
    root = item(None, "CONTAINER", DCM.MammographyCADReport, content, **_header(images))
    del root.RelationshipType
    root.file_meta = FileMetaDataset(dataset(TransferSyntaxUID=uid.ExplicitVRLittleEndian))
    buffer = io.BytesIO()
    root.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def _detection(images):
    mass = codes.cid6014.MammographyBreastDensity
    references = [reference("HAS PROPERTIES", each) for each in images]
    return code("CONTAINS", DCM.DetectionPerformed, mass, *algorithm(), *references)


def _header(images):
    series = dataset(SeriesInstanceUID="1.2.3", ReferencedSOPSequence=images)
    empty = (
        "PatientName PatientID PatientBirthDate PatientSex StudyDate StudyTime StudyID "
        "ReferringPhysicianName AccessionNumber Manufacturer"
    )
    return dict.fromkeys(empty.split(), "") | {
        "SOPClassUID": uid.MammographyCADSRStorage,
        "SOPInstanceUID": "1.2.5",
        "StudyInstanceUID": "1.2",
        "SeriesInstanceUID": "1.2.4",
        "Modality": "SR",
        "SeriesNumber": 1,
        "InstanceNumber": 1,
        "ContentDate": "20200101",
        "ContentTime": "120000",
        "CompletionFlag": "COMPLETE",
        "VerificationFlag": "UNVERIFIED",
        "ReferencedPerformedProcedureStepSequence": [],
        "PerformedProcedureCodeSequence": [],
        "ContentTemplateSequence": [dataset(MappingResource="DCMR", TemplateIdentifier="4000")],
        "CurrentRequestedProcedureEvidenceSequence": [
            dataset(StudyInstanceUID="1.2", ReferencedSeriesSequence=[series])
        ],
    }
